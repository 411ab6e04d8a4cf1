"""Which speakers and utterances of a corpus a study uses, and for what."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from voxmix.corpus import folders, kaldi, manifest
from voxmix.corpus.utterance import ENROLL, TEST, Utterance
from voxmix.errors import InputError
from voxmix.seeds import digest

LAYOUTS: dict[str, Callable[[Path], list[Utterance]]] = {
    "demo": folders.read_yoho,
    "manifest": manifest.read_manifest,
    "folders": folders.read_folders,
    "kaldi": kaldi.read_kaldi,
    "yoho": folders.read_yoho,
    "timit": folders.read_timit,
    "librispeech": folders.read_librispeech,
    "speechocean762": kaldi.read_speechocean762,
}


def read_corpus(
    path: Path, settings: Mapping[str, Any], seed: int
) -> tuple[list[Utterance], list[Utterance]]:
    """The utterances of the chosen speakers, then of the rest, by speaker and name, all split."""
    by_speaker = defaultdict(list)
    for each in sorted(
        LAYOUTS[settings["layout"]](path), key=lambda each: (each.speaker, each.name)
    ):
        by_speaker[each.speaker].append(each)
    if not by_speaker:
        raise InputError(
            f"{path} holds no recordings in the {settings['layout']} layout. "
            "Check corpus.path and corpus.layout."
        )
    chosen = _choose_speakers(list(by_speaker), settings)
    inside: list[Utterance] = []
    outside: list[Utterance] = []
    for speaker, own in by_speaker.items():
        own = own if own[0].split else _split(own, settings["test_share"], seed)
        for side in (ENROLL, TEST):
            kept = [each for each in own if each.split == side][: settings[f"{side}_utterances"]]
            (inside if speaker in chosen else outside).extend(kept)
    return inside, outside


def _choose_speakers(present: list[str], settings: Mapping[str, Any]) -> set[str]:
    wanted, excluded = settings["speakers"], set(settings["exclude_speakers"])
    named = set(wanted) if isinstance(wanted, list) else set()
    if absent := sorted((named | excluded) - set(present)):
        raise InputError(f"The corpus has no speaker {absent[0]!r}. Correct the corpus settings.")
    remaining = [speaker for speaker in present if speaker not in excluded]
    if isinstance(wanted, int) and wanted > len(remaining):
        raise InputError(f"corpus.speakers is {wanted}, but there are {len(remaining)}. Lower it.")
    return named - excluded if named else set(remaining[:wanted])


def _split(own: list[Utterance], test_share: float, seed: int) -> list[Utterance]:
    """Whole sessions go to one side if there are several. A lone recording enrols."""
    by_session = len({each.session for each in own}) > 1
    # a.wav and a.mp3 are one recording. Kaldi's ids, which may hold dots, have no extension.
    stems = [
        each.name.rsplit(".", 1)[0] if each.path.endswith(each.name) else each.name for each in own
    ]
    first = {stem: each.name for stem, each in zip(stems[::-1], own[::-1], strict=True)}
    units = [
        each.session if by_session else first[stem] for stem, each in zip(stems, own, strict=True)
    ]
    # Ordering by a digest keeps the other units in place when one is added.
    shuffled = sorted(set(units), key=lambda unit: digest(seed, "split", unit))
    tests = set(shuffled[: min(max(round(len(shuffled) * test_share), 1), len(shuffled) - 1)])
    return [
        each._replace(split=TEST if unit in tests else ENROLL)
        for each, unit in zip(own, units, strict=True)
    ]
