"""ODAS itself, reading and writing only files: its tracks, its streams and its CPU time."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from binaural_localization.acoustics.rooms import Audio
from binaural_localization.audio.pcm import to_int16

PROGRAM = "odaslive"
EARS = np.array([[0, 0.09, 0], [0, -0.09, 0]])
SLOTS = 4
"""The most sources that it tracks."""
RATE, HOP = 16_000, 128
"""At which it works, whatever the input's rate."""


def is_installed() -> bool:
    return shutil.which(PROGRAM) is not None


class Result(NamedTuple):
    """It answers once for every `HOP` samples."""

    potentials: np.ndarray
    """(hops, SLOTS, 4): x, y, z and energy, the strongest first."""
    tracks: np.ndarray
    """(hops, SLOTS, 5): x, y, z, activity and id, which is 0 in an empty slot."""
    separated: np.ndarray
    """(frames, SLOTS) at `RATE`."""
    postfiltered: np.ndarray
    cpu_seconds: dict[str, float]
    """In one thread, by its own profiler, which leaves out starting."""


def run(audio: Audio, rate: int, positions: np.ndarray = EARS) -> Result:
    """Given a file for each output, it also separates and classifies the sources."""
    with TemporaryDirectory() as folder:
        to_int16(audio).tofile(Path(folder, "input"))
        Path(folder, "settings").write_text(_libconfig(_settings(rate, positions))[1:-1])
        command = [PROGRAM, "-s", "-v", "-c", "settings"]
        profile = subprocess.check_output(command, cwd=folder, text=True)
        streams = (
            np.fromfile(Path(folder, name), "<i2").reshape(-1, SLOTS) / 2**15
            for name in ("separated", "postfiltered")
        )
        return Result(
            _sources(Path(folder, "potential"), "E"),
            _sources(Path(folder, "tracked"), "activity", "id"),
            *streams,
            _cpu_seconds(profile),
        )


def _sources(path: Path, *fields: str) -> np.ndarray:
    hops = json.loads("[" + path.read_text().replace("}\n{", "},{") + "]")
    return np.array([[[s[key] for key in (*"xyz", *fields)] for s in hop["src"]] for hop in hops])


def _cpu_seconds(profile: str) -> dict[str, float]:
    stages = profile.partition("Profiler summary")[2].partition("+ TOTAL")[0]
    # The stages are listed in order, and only separation uses the estimate of noise.
    locating = re.sub(r"\+ Noise.*?(?=\+ SSL)|\+ SSS.*", "", stages, flags=re.DOTALL)
    return {
        name: sum(map(float, re.findall(r" ([\d.]+) \(", lines)))
        for name, lines in (("locating and tracking", locating), ("all its stages", stages))
    }


def _libconfig(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + "".join(f"{key} = {_libconfig(each)};\n" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "(" + ", ".join(map(_libconfig, value)) + ")"
    return json.dumps(value)


def _settings(rate: int, positions: np.ndarray) -> dict[str, Any]:
    """Its makers' values for the ReSpeaker USB array, with these microphones for its four."""

    def file(name: str) -> dict[str, Any]:
        return {"interface": {"type": "file", "path": name}}

    def pcm(name: str, rate: int = RATE) -> dict[str, Any]:
        return {"fS": rate, "hopSize": HOP * rate // RATE, "nBits": 16, **file(name)}

    def table(text: str) -> dict[str, Any]:
        words = text.split()
        return dict(zip(words[::2], map(json.loads, words[1::2]), strict=True))

    upwards = {"direction": [0.0, 0.0, 1.0], "angle": [80.0, 100.0]}
    places = positions.astype(float).round(4).tolist()
    return {
        "version": "2.1",
        "raw": {**pcm("input", rate), "nChannels": len(places)},
        "mapping": {"map": [*range(1, len(places) + 1)]},
        "general": {
            **table("epsilon 1e-20 nThetas 181 gainMin 0.25"),
            "size": {"hopSize": HOP, "frameSize": 2 * HOP},
            "samplerate": {"mu": RATE, "sigma2": 0.01},
            "speedofsound": {"mu": 343.0, "sigma2": 25.0},
            "mics": [{"mu": place, "sigma2": [0.0] * 9, **upwards} for place in places],
            "spatialfilters": [upwards],
        },
        "sne": table("b 3 alphaS 0.1 L 150 delta 3.0 alphaD 0.1"),
        "ssl": {
            **table("nPots 4 nMatches 10 probMin 0.5 nRefinedLevels 1 interpRate 4"),
            "scans": [{"level": level, "delta": -1} for level in (2, 4)],
            "potential": {"format": "json", **file("potential")},
        },
        "sst": {
            **table('mode "kalman" add "dynamic" Pfalse 0.1 Pnew 0.1 Ptrack 0.8 N_prob 5'),
            **table("sigmaR2_prob 0.0025 sigmaR2_active 0.0225 sigmaR2_target 0.0025"),
            **table("theta_new 0.9 theta_prob 0.8 theta_inactive 0.9"),
            "active": [table("weight 1.0 mu 0.4 sigma2 0.0025")],
            "inactive": [table("weight 1.0 mu 0.25 sigma2 0.0025")],
            "N_inactive": [250] * SLOTS,
            "kalman": {"sigmaQ": 0.001},
            "particle": table("""
                nParticles 1000 Nmin 0.7 st_alpha 2.0 st_beta 0.04 st_ratio 0.5
                ve_alpha 0.05 ve_beta 0.2 ve_ratio 0.3 ac_alpha 0.5 ac_beta 0.2 ac_ratio 0.2"""),
            "target": [],
            "tracked": {"format": "json", **file("tracked")},
        },
        "sss": {
            **table('mode_sep "dds" mode_pf "ms" gain_sep 1.0 gain_pf 10.0'),
            "dgss": table("mu 0.01 lambda 0.5"),
            "ms": table("""
                alphaPmin 0.07 eta 0.5 alphaZ 0.8 thetaWin 0.3 alphaWin 0.3 maxAbsenceProb 0.9
                Gmin 0.01 winSizeLocal 3 winSizeGlobal 23 winSizeFrame 256"""),
            "ss": table("Gmin 0.01 Gmid 0.9 Gslope 10.0"),
            "separated": pcm("separated"),
            "postfiltered": pcm("postfiltered"),
        },
        "classify": {
            **table("frameSize 4096 winSize 3 tauMin 88 tauMax 551 deltaTauMax 20"),
            **table("alpha 0.3 gamma 0.05 phiMin 0.5 r0 0.2"),
            "category": {"format": "json", **file("category")},
        },
    }
