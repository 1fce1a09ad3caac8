"""`binaural info`: what a model is."""

import io
from pathlib import Path

import click

from binaural_localization.catalog import model_path
from binaural_localization.cli.console import note, printable
from binaural_localization.cli.options import OUTPUT_FILE, check_picture_name, named_model
from binaural_localization.io.inputs import input_files
from binaural_localization.model.description import describe
from binaural_localization.outputs import Outputs, spare_name

_UNNAMED = "*"


@click.command()
@click.argument("model", default="", metavar="MODEL")
@click.option(
    "--plot",
    type=OUTPUT_FILE,
    is_flag=False,
    flag_value=_UNNAMED,
    metavar="[PNG]",
    help="Draw the posterior map, with the cues and the band ranking of two ears or the places "
    "of an array's microphones (model.png).",
)
def command(model: str, plot: Path | None) -> None:
    """Describe a model.

    MODEL is kemar, kemar_itld, a model file (.npz), pair:METRES, sphere:METRES, array:NAME or
    array:FILE.yaml.
    """
    named = None if plot == Path(_UNNAMED) else plot
    check_picture_name(named)
    outputs = Outputs(named, inputs=input_files(model_path(model)))
    loaded = named_model(model)
    if plot:
        from binaural_localization.evaluation.array_plots import array_figure
        from binaural_localization.evaluation.model_plots import model_figure

        picture = io.BytesIO()
        figure = array_figure(loaded, loaded.array) if loaded.array else model_figure(loaded)
        figure.savefig(picture, format=named.suffix[1:] if named else "png")
        plot = named or spare_name(Path("model.png"), picture.getvalue())
        with outputs, outputs.draft(plot) as draft:
            draft.write_bytes(picture.getvalue())
        note(f"Wrote {plot}")
    click.echo(printable(describe(loaded)))
