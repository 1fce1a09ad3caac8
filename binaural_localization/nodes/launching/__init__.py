"""What each launch file starts, decided without `launch`: launch/description.py then starts it."""
