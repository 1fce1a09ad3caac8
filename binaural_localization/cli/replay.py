"""`binaural replay`: a recording on ROS topics."""

from pathlib import Path

import click

from binaural_localization.audio.recording import ReadOptions
from binaural_localization.cli.console import note, progress_bar
from binaural_localization.cli.options import EXISTING_PATH, Number, named_model
from binaural_localization.cli.recording_options import read_options
from binaural_localization.evaluation.offline import reading_for


@click.command()
@click.argument("path", metavar="INPUT", type=EXISTING_PATH)
@click.option(
    "--speed", type=Number(0.01, 1000), default=1.0, show_default=True, help="Times real time."
)
@click.option("--loop", is_flag=True, help="Start again at the end, until Ctrl-C.")
@click.option(
    "--wait",
    type=Number(0, 3600),
    default=10.0,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for a subscriber before starting.",
)
@click.option(
    "--model", "-m", metavar="MODEL", help="The localizer's. An array's picks its channels."
)
@read_options
def command(
    path: Path, speed: float, loop: bool, wait: float, model: str | None, reading: ReadOptions
) -> None:
    """Publish INPUT, an audio file or a bag, on /replay/audio.

    A bag's joint states, odometry, sound/mute and sound/speaking go with it, also under /replay.
    Nothing else is published, so no recorded command reaches a robot. To localize it:

    \b
      ros2 run binaural_localization localizer --ros-args -r __ns:=/replay -p model:=kemar
    """
    from binaural_localization.nodes.plumbing.session import Session
    from binaural_localization.nodes.replay import NAMESPACE, ReplayNode

    if model:
        reading = reading_for(named_model(model), reading)
    with Session() as session:
        node = session.add(ReplayNode(path, reading, speed=speed, loop=loop, wait=wait))
        note(f"Publishing {NAMESPACE}/audio, once it has a subscriber or in {wait:g} s.")
        with progress_bar(path.name) as advance:

            def is_over() -> bool:
                advance(node.progress)
                return node.finished

            session.spin(until=is_over)
        node.finish()
    for text in node.notes:
        note(text)
