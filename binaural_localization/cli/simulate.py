"""`binaural simulate`: a scene as an audio file or a bag, with ground truth."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import click
import numpy as np

from binaural_localization.catalog import model_path
from binaural_localization.cli.console import note, printable, progress_bar
from binaural_localization.cli.options import MODEL_HELP, named_model
from binaural_localization.errors import BinauralError
from binaural_localization.io.inputs import input_files
from binaural_localization.io.truth import truth_path
from binaural_localization.outputs import Outputs
from binaural_localization.simulation import scene_output
from binaural_localization.simulation.closed_loop import run_closed_loop
from binaural_localization.simulation.robot import TILT_JOINT, RenderedBlock, SimulatedRobot
from binaural_localization.simulation.scene_file import read_scene
from binaural_localization.voices.silero import AUTO, open_speech_model

_AUDIO_SUFFIXES = (".wav", ".flac")


@click.command()
@click.argument("name", metavar="SCENE")
@click.option(
    "--output",
    "-o",
    required=True,
    type=click.Path(path_type=Path),
    help="A .wav or .flac file, or a new folder for a ROS 2 bag.",
)
@click.option("--seed", type=click.IntRange(0), help="In place of the scene's own.")
@click.option(
    "--turn-head",
    is_flag=True,
    help="Let the head turn to talkers. Needs --model, unless the scene's head is array:NAME.",
)
@click.option("--model", "-m", metavar="MODEL", help=MODEL_HELP)
def command(name: str, output: Path, seed: int | None, turn_head: bool, model: str | None) -> None:
    """Render SCENE, a YAML file or one of the shipped scenes: array, demo, sweep.

    An audio file gets its ground truth beside it, as NAME.truth.csv. A bag holds /audio,
    /joint_states and /truth, and /other_sounds and /sound/speaking if the scene has those.
    `binaural evaluate` reads both.
    """
    if model and not turn_head:
        raise click.UsageError("--model is only used with --turn-head. The scene names its head.")
    is_audio = _is_audio(output)
    scene = read_scene(name, seed)
    model = model or scene.array_model
    outputs = Outputs(
        output,
        truth_path(output) if is_audio else None,
        inputs=input_files(*scene.files, model_path(model), truth=False),
    )
    if is_audio:
        scene_output.check_truth_is_ours(output, scene)
    blocks: Iterable[RenderedBlock]
    if turn_head:
        blocks = (step.block for step in run_closed_loop(scene, named_model(model)))
        if missing := open_speech_model(AUTO)[1]:
            note(missing)
    else:
        blocks = SimulatedRobot(scene).blocks()

    write = scene_output.write_audio if is_audio else scene_output.write_bag
    with outputs, progress_bar(output.name) as advance:
        write(outputs, output, scene, _watched(blocks, lambda time: advance(time / scene.duration)))
    where = truth_path(output).name if is_audio else "/truth"
    click.echo(
        printable(f"{output}: {scene.duration:g} s at {scene.sample_rate} Hz, truth in {where}")
    )
    if scene.tilt and not is_audio:
        note(f"Its head tilts, so read it with --tilt-joint {TILT_JOINT} --tilt-sign 1.")


def _is_audio(output: Path) -> bool:
    if not output.parent.is_dir():
        raise BinauralError(f"The folder {output.parent} does not exist. Make it first.")
    if output.suffix.lower() in _AUDIO_SUFFIXES and not output.is_dir():
        return True
    if output.exists():
        raise BinauralError(f"{output} exists already. Remove it, or choose another name.")
    if output.suffix[1:2].isalpha():
        raise BinauralError(
            f"Cannot write {output.suffix} files. End the name in .wav or .flac, "
            "or leave the ending off for a ROS 2 bag."
        )
    return False


def _watched(
    blocks: Iterable[RenderedBlock], reached: Callable[[float], None]
) -> Iterator[RenderedBlock]:
    clipped = False
    for block in blocks:
        if not clipped and np.abs(block.audio).max() >= 1:
            clipped = True
            note(f"The audio clips, first at {block.start:.1f} s. Lower level_db to avoid that.")
        reached(block.end)
        yield block
