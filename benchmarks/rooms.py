"""Our error and the peers', on the same scenes in two rooms and eight kinds of noise.

The report half has the measured Surrey rooms, and the tuning half simulated ones.
"""

import itertools

import numpy as np
from joblib import Parallel, delayed

from benchmarks import peers
from benchmarks.command_line import split_parser
from benchmarks.corpus import ROOMS, SPEECH_RATE, Split
from benchmarks.scenes import NOISES, Noise, anechoic, room_scenes
from binaural_localization import Localizer, Model, angles
from binaural_localization.cli.console import print_table
from binaural_localization.evaluation import scores
from binaural_localization.training.trainer import TrainingOptions, train

OURS = "ours"
MISMATCH = "ours, ears 3 dB apart"
AFTER = (0.25, 1.0)
BAND_COUNTS = (32, 16, 8)
STEP = np.radians(5)


def our_models(split: Split) -> dict[str, Model]:
    """All trained on the anechoic responses alone."""
    head = anechoic(split)
    models = {OURS: train(head, TrainingOptions(jobs=-1))}
    for count in BAND_COUNTS:
        models[f"ours, {count} bands"] = train(head, TrainingOptions(bands=count, jobs=-1))
    models["first paper (itld)"] = train(head, TrainingOptions("itld", "all", jobs=-1))
    return models


def peer_answers(peer: peers.Peer, audio: np.ndarray) -> list[float]:
    lead_in = peers.stft(audio[:SPEECH_RATE], SPEECH_RATE)
    heard = (audio[SPEECH_RATE : round((1 + after) * SPEECH_RATE)] for after in AFTER)
    return [peer.locate(peers.stft(part, SPEECH_RATE), lead_in) for part in heard]


def best_geometry(method: str, room: str) -> tuple[float, float]:
    """The spacing and top frequency at which pyroomacoustics errs least, on the tuning speakers."""
    rng = np.random.default_rng(0)
    scenes = [
        scene
        for noise in (Noise("diffuse", 10), Noise("diffuse", 0), Noise("fan", 5))
        for scene in itertools.islice(room_scenes(rng, room, noise, "tuning"), 0, None, 3)
    ]

    def error(geometry: tuple[float, float]) -> float:
        peer = peers.Pyroomacoustics(method, *geometry, SPEECH_RATE)
        return np.mean([scores.errors_deg(peer_answers(peer, x), truth) for truth, x in scenes])

    return min(itertools.product((0.18, 0.21, 0.23, 0.25, 0.28), (1500, 4000, 7500)), key=error)


def run(
    models: dict[str, Model],
    geometries: dict[str, tuple[float, float]],
    noise: Noise,
    split: Split,
    trials: int,
) -> dict[str, np.ndarray]:
    """By method, (scenes, times, 3): the azimuth, the confidence and the truth."""
    rng = np.random.default_rng([1, NOISES.index(noise)])
    head = anechoic(split)
    others: dict[str, peers.Peer] = {
        "masked SRP": peers.MaskedSrp(head),
        "GEVD-MUSIC": peers.GevdMusic(head),
        "GCC-PHAT": peers.GccPhat(head),
    }
    for method, geometry in geometries.items():
        others[f"pra {method}"] = peers.Pyroomacoustics(method, *geometry, SPEECH_RATE)
    answers: dict[str, list] = {name: [] for name in (*models, MISMATCH, *others)}
    for room in ROOMS[split] * trials:
        for truth, audio in room_scenes(rng, room, noise, split):
            gains = np.float32(10 ** (rng.permutation([-1.5, 1.5]) / 20))
            inputs = [(name, model, audio) for name, model in models.items()]
            for name, model, heard in (*inputs, (MISMATCH, models[OURS], audio * gains)):
                estimates = Localizer(model, SPEECH_RATE).process(heard)
                latest = ([e for e in estimates if e.time <= 1 + after][-1] for after in AFTER)
                answers[name].append([(e.azimuth, e.confidence, truth) for e in latest])
            for name, peer in others.items():
                answers[name].append(
                    [(found, np.nan, truth) for found in peer_answers(peer, audio)]
                )
    results = {name: np.array(values) for name, values in answers.items()}
    on_grid = results[OURS].copy()
    on_grid[..., 0] = angles.wrap(np.round(on_grid[..., 0] / STEP) * STEP)
    return {OURS: results.pop(OURS), "ours, on the peers' 5° grid": on_grid, **results}


def errors(result: np.ndarray) -> np.ndarray:
    return scores.errors_deg(result[..., 0], result[..., 2])


def mean_error(errors_deg: np.ndarray) -> str:
    """Of (scenes,) or (scenes, times); the interval treats each scene as one trial."""
    each = errors_deg.reshape(len(errors_deg), -1).mean(axis=1)
    return "{:.1f} ({:.1f}-{:.1f})".format(each.mean(), *scores.mean_interval(each))


def within_5(errors_deg: np.ndarray) -> str:
    share = float(np.mean(errors_deg <= 5))
    low, high = scores.share_interval(share, len(errors_deg))
    return f"{100 * share:.1f} ({100 * low:.0f}-{100 * high:.0f})"


def main() -> None:
    parser = split_parser(__doc__)
    parser.add_argument("--trials", type=int, default=4, help="per room, noise and azimuth")
    options = parser.parse_args()

    models = our_models(options.split)
    room = ROOMS[options.split][0]
    geometries = {method: best_geometry(method, room) for method in ("SRP", "NormMUSIC")}
    print(f"Selected bands: {len(models[OURS].bands)}. pyroomacoustics (m, Hz): {geometries}")
    runs = Parallel(-1)(
        delayed(run)(models, geometries, noise, options.split, options.trials) for noise in NOISES
    )
    headers = ["", *map(str, NOISES)]
    for title, cell in (("Mean error in degrees", mean_error), ("Per cent within 5°", within_5)):
        for index, after in enumerate(AFTER):
            print(f"\n{title}, {after} s into the speech (95 % intervals)")
            rows = [[name, *(cell(errors(r[name])[:, index]) for r in runs)] for name in runs[0]]
            print_table(headers, rows, left=1)
    print("\nOver all conditions and both times")
    pooled = {name: np.concatenate([errors(r[name]) for r in runs]) for name in runs[0]}
    rows = [[name, mean_error(values), within_5(values)] for name, values in pooled.items()]
    print_table(["", "mean error", "within 5°"], rows, left=1)
    print("\nExpected calibration error of our confidence")
    calibration = [
        scores.expected_calibration_error(r[OURS][..., 1].ravel(), errors(r[OURS]).ravel())
        for r in runs
    ]
    print_table(headers[1:], [[f"{error:.3f}" for error in calibration]])


if __name__ == "__main__":
    main()
