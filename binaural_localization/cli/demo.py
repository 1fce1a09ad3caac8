"""`binaural demo`: the real nodes on a simulated head, drawn live."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click
from rich.console import Console
from rich.live import Live

from binaural_localization.catalog import model_path
from binaural_localization.cli.console import note, print_table, printable
from binaural_localization.cli.dial import NOT_SPEECH, SPEAKING, Dial, heard_side, sides
from binaural_localization.cli.options import OUTPUT_FILE, Number, check_picture_name, named_model
from binaural_localization.io.inputs import input_files
from binaural_localization.outputs import Outputs
from binaural_localization.simulation.demo_log import FACING, Outcome, Snapshot, outcomes, place_of
from binaural_localization.simulation.node_settings import check_model
from binaural_localization.simulation.scene import Scene
from binaural_localization.simulation.scene_file import read_scene
from binaural_localization.voices.silero import AUTO, open_speech_model

LINE_SECONDS = 0.5
LONGEST_LOG = 600.0


@click.command()
@click.option(
    "--duration",
    type=Number(0.5, 86_400),
    metavar="S",
    help="Seconds to run. The scene repeats.  [default: the scene's length]",
)
@click.option(
    "--scene",
    "scene_name",
    default="demo",
    metavar="SCENE",
    help="A scene's YAML file, or `array`: four microphones on a head that tilts.",
)
@click.option(
    "--model",
    "-m",
    metavar="MODEL",
    help="The localizer's model.  [default: the scene's array, or else kemar]",
)
@click.option("--plot", type=OUTPUT_FILE, metavar="PNG", help="Draw the run when it ends.")
def command(duration: float | None, scene_name: str, model: str | None, plot: Path | None) -> None:
    """Watch a simulated head turn to people, and not to other sounds.

    The real head_simulator, localizer and head_turner nodes run in this process, on loopback only
    and in a ROS domain of their own, so no real robot can hear them.
    """
    check_picture_name(plot)
    scene = read_scene(scene_name)
    model = model or scene.array_model or "kemar"
    outputs = Outputs(plot, inputs=input_files(*scene.files, model_path(model)))
    from binaural_localization.nodes.demo import run_demo

    check_model(scene, named_model(model))
    _, missing = open_speech_model(AUTO)
    duration = duration or scene.duration
    first_pass: list[Snapshot] = []
    if missing:
        note(missing)
    with _display(duration) as draw:

        def show(snapshot: Snapshot, played: float) -> None:
            if played < min(scene.duration, LONGEST_LOG):
                first_pass.append(snapshot)
            draw(snapshot, played)

        run_demo(scene_name, scene, model, duration, show)
    _summarize(scene, outcomes(scene, first_pass))
    if missing and scene.sounds:
        click.echo("Without the speech model it turns to any sound.")
    if plot and first_pass:
        from binaural_localization.evaluation.demo_picture import draw_demo

        with outputs, outputs.draft(plot) as draft:
            draw_demo(scene, first_pass, draft)


@contextmanager
def _display(duration: float) -> Iterator[Callable[[Snapshot, float], None]]:
    console = Console()
    if console.is_terminal and not console.is_dumb_terminal and console.encoding.startswith("utf"):
        with Live(console=console, auto_refresh=False) as live:
            yield lambda snapshot, played: live.update(
                Dial(snapshot, played, duration), refresh=True
            )
        return
    printed = -1

    def print_line(snapshot: Snapshot, played: float) -> None:
        nonlocal printed
        if played // LINE_SECONDS > printed:
            printed = int(played // LINE_SECONDS)
            click.echo(f"{played:5.1f} s  {_line(snapshot)}")

    yield print_line


def _line(snapshot: Snapshot) -> str:
    width = 10 if snapshot.head.elevation is None else 20
    kind = NOT_SPEECH * snapshot.not_speech
    remarks = [f"Sound: {name}, {sides([place]).strip()}." for name, place in snapshot.sounds]
    return printable(
        f"talker {sides(snapshot.talkers):{width}}  heard {heard_side(snapshot):{width}} "
        f"{kind:{len(NOT_SPEECH)}}  head {sides([snapshot.head]):{width}}  "
        + " ".join([snapshot.doing, *remarks, *[SPEAKING] * snapshot.speaking])
    )


def _summarize(scene: Scene, results: list[Outcome]) -> None:
    click.echo()
    if not results:
        click.echo("Summary: it ended before anybody had spoken for long enough.")
        return
    headers = ["source", "where", "from", "median error", "faced after", "head, last third"]
    print_table(headers, (_row(scene, result) for result in results), left=2)
    faced = [result.head_error <= FACING for result in results if result.is_talker]
    ignored = [not result.drew_the_head for result in results if not result.is_talker]
    others = f" It ignored {sum(ignored)} of {len(ignored)} other sounds." if ignored else ""
    click.echo(f"\nSummary: the head turned to {sum(faced)} of {len(faced)} talkers.{others}")


def _row(scene: Scene, result: Outcome) -> list[str]:
    sound, heard, faced = result.sound, result.estimate_error, result.faced_after
    first, last = (sides([place_of(sound, scene, x)]).strip() for x in (sound.start, sound.end))
    where = first if first == last else f"{first} to {last}"
    head = [
        "never" if faced is None else f"{faced:.1f} s",
        f"{math.degrees(result.head_error):.1f}° off",
    ]
    return [
        sound.name,
        where if result.reachable else f"{where}, out of reach",
        f"{sound.start:.1f} s",
        "not heard" if heard is None else f"{math.degrees(heard):.1f}°",
        *(head if result.is_talker or result.drew_the_head else ["ignored", ""]),
    ]
