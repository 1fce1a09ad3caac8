"""CPU per second of audio through the Python API, beside the peers', in one thread.

It is without the speech model, which `benchmarks.voices.cost` adds.
`benchmarks.long_recordings` times the command line, and `benchmarks.ros.node` the node.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.signal import resample_poly
from threadpoolctl import threadpool_limits

from benchmarks import odas, peers
from benchmarks.corpus import SPEECH_RATE
from benchmarks.scenes import Noise, noise, scene, surrey
from benchmarks.world import arrays
from benchmarks.world.models import bare_model
from binaural_localization import Localizer, Model, angles, load_model
from binaural_localization.acoustics.rooms import Audio
from binaural_localization.cli.console import print_table
from binaural_localization.training.trainer import TrainingOptions, train

SECONDS = 10
REPEATS = 3
"""Of the audio beside ODAS, so that its profiler resolves the time."""
RINGS = {4: 0.064, 6: 0.093, 8: 0.1}
"""Microphones, and the metres across them."""
LEAST_WINDOW = 0.25
"""Seconds that a peer hears for an update, however often it updates."""


def ours(model: Model, rate: int, chunk_seconds: float, audio: Audio, repeats: int = 1) -> None:
    localizer, frames = Localizer(model, rate, speech_model=None), round(chunk_seconds * rate)
    for _ in range(repeats):
        for start in range(0, len(audio), frames):
            localizer.process(audio[start : start + frames])


def theirs(peer: peers.Peer, rate: int, period: float, audio: Audio) -> None:
    """Each sample is transformed once, in frames that overlap by half."""
    spectra = peers.stft(audio, rate, 0.016)
    window = round(max(period, LEAST_WINDOW) / 0.016)
    for end in np.arange(period, SECONDS + period / 2, period):
        last = max(round(end / 0.016), window)
        peer.locate(spectra[last - window : last], spectra[:0])


def milliseconds(jobs: dict[str, Callable[[], None]], rounds: int) -> dict[str, float]:
    """Each job's least CPU time per second of audio. They take turns, so all see the same load."""
    best = dict.fromkeys(jobs, np.inf)
    for _ in range(rounds):
        for name, job in jobs.items():
            start = time.process_time()
            job()
            best[name] = min(best[name], 1e3 * (time.process_time() - start) / SECONDS)
    return best


def with_odas(
    jobs: dict[str, Callable[[Audio], None]], model: Model, talk: Audio, rate: int, rounds: int
) -> dict[str, float]:
    """The same with ODAS's stages, if it is installed, on `talk` brought to `rate`."""
    audio = np.tile(resample_poly(talk, rate, SPEECH_RATE).astype(np.float32), (REPEATS, 1))
    positions, runs = model.array.positions if model.array else odas.EARS, []
    with threadpool_limits(1):
        for _ in range(rounds):
            other = odas.run(audio, rate, positions).cpu_seconds if odas.is_installed() else {}
            other = {f"ODAS, {stage}": 1e3 * each / SECONDS for stage, each in other.items()}
            runs.append(
                milliseconds({n: partial(job, audio) for n, job in jobs.items()}, 1) | other
            )
    return {name: min(run[name] for run in runs) / REPEATS for name in runs[0]}


def beside_odas(setups: dict[str, tuple[Model, Audio, int]], rounds: int) -> None:
    rows = []
    for name, (model, talk, rate) in setups.items():
        times = with_odas({"ours": partial(ours, model, rate, 0.04)}, model, talk, rate, rounds)
        own, *theirs = times.values()
        rows.append([name, f"{own:.1f}", *(f"{each:.1f} ({own / each:.2f})" for each in theirs)])
    print("Milliseconds of CPU per second of a stream, and ours as a share of ODAS's")
    print_table(["", *times], rows, left=1)


def in_a_ring(count: int, across: float) -> tuple[Model, Audio, int]:
    """A talker 10 dB above diffuse noise."""
    rng, positions = np.random.default_rng(8), arrays.ring(count, across)
    impulse = arrays.stages("report", positions)[0].talkers.impulses[0]
    background = arrays.diffuse(rng, positions, SECONDS * SPEECH_RATE)
    talk = scene(rng, impulse, background, Noise("diffuse", 10), "report", 1, SECONDS - 1)
    return bare_model(positions), talk, SPEECH_RATE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--hours", type=float, default=1, help="of the long run")
    parser.add_argument("--only-odas", action="store_true", help="no other peer")
    options = parser.parse_args()
    rng, room, head = np.random.default_rng(8), surrey("Room_A"), surrey("Anechoic")
    background = noise(rng, room, "diffuse", SECONDS * SPEECH_RATE)
    talk = scene(rng, room.impulses[9], background, Noise("diffuse", 10), "report", 1, SECONDS - 1)
    kemar = load_model("kemar")
    if odas.is_installed():
        setups = {f"two ears, {rate // 1000} kHz": (kemar, talk, rate) for rate in (16_000, 48_000)}
        setups |= {f"{count} microphones": in_a_ring(count, size) for count, size in RINGS.items()}
        beside_odas(setups, options.rounds)
    else:
        print(f"ODAS is left out: {odas.PROGRAM} is not on the PATH.")
    if options.only_odas:
        return
    narrowed = {count: train(head, TrainingOptions(bands=count, jobs=-1)) for count in (32, 16, 8)}

    columns = {}
    for rate in (16_000, 48_000):
        audio, quiet = (
            resample_poly(x, rate, SPEECH_RATE).astype(np.float32) for x in (talk, background)
        )
        music = partial(peers.Pyroomacoustics, "NormMUSIC", 0.23, peers.HIGHEST_HZ, rate)
        others: dict[str, peers.Peer] = {
            "NormMUSIC, its default 360 azimuths": music(angles.grid(360)),
            "NormMUSIC, our 72 azimuths": music(angles.grid(72)),
            "NormMUSIC, 37 frontal azimuths": music(),
            "SRP, our 72 azimuths": peers.Pyroomacoustics("SRP", 0.23, 7500, rate, angles.grid(72)),
            "bare GCC-PHAT": peers.GccPhat(head.resampled(rate)),
        }
        for label, chunk, period in (("stream", 0.04, 0.04), ("file", SECONDS, 1.0)):
            jobs = {
                "ours, speech": partial(ours, kemar, rate, chunk, audio),
                "ours, noise alone": partial(ours, kemar, rate, chunk, quiet),
            }
            for count, model in narrowed.items():
                jobs[f"ours, {count} bands"] = partial(ours, model, rate, chunk, audio)
            for name, peer in others.items():
                jobs[name] = partial(theirs, peer, rate, period, audio)
            repeats = max(1, round(options.hours * 3600 / SECONDS))
            with threadpool_limits(1):
                column = milliseconds(jobs, options.rounds)
                long = {"": partial(ours, kemar, rate, chunk, audio, repeats)}
                column[f"ours, speech, {options.hours:g} h"] = milliseconds(long, 1)[""] / repeats
            columns[f"{label} {rate // 1000} kHz"] = column
    print("\nMilliseconds of CPU per second of audio. Peers update 25 times a second in a stream,")
    print("and once a second in a file; we always update 25 times.")
    rows = [[name, *(f"{c[name]:.1f}" for c in columns.values())] for name in column]
    print_table(["", *columns], rows, left=1)


if __name__ == "__main__":
    main()
