from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxmix import InputError
from voxmix.corpus import tables
from voxmix.corpus.batches import stable_batches
from voxmix.corpus.manifest import read_manifest, read_priors
from voxmix.corpus.origin import Origin
from voxmix.corpus.protocol import read_corpus
from voxmix.corpus.roles import assign_roles
from voxmix.pipeline.config import resolve

CLEAN = """path,speaker,split
a/1.wav,007,enroll
a/2.wav,NA,test
b c.wav,1e3,test
d.wav,"Zoë ""Z"" O'Neil",enroll
"""
FORMS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "header case": CLEAN.replace("path,speaker,split", "Path,Speaker ID,SPLIT"),
    "column order": "\n".join(",".join(line.split(",")[::-1]) for line in CLEAN.splitlines()),
    "spaces": CLEAN.replace(",", " , "),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "title row": "Recordings; spring, 2026\n\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "Windows paths": CLEAN.replace("a/", ".\\a\\"),
    "train": CLEAN.replace("enroll", "Train"),
    "enrol": CLEAN.replace("enroll", "enrol"),
    "extra columns": CLEAN.replace("\n", ",note,\n"),
    "no-break spaces": CLEAN.replace("ë ", "ë\xa0"),
    "decomposed accents": CLEAN.replace("ë", "e\u0308"),
    "repeated header": CLEAN.replace("b c", "path,speaker,split\nb c"),
}


def manifest(tmp_path, text):
    (tmp_path / "m.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_manifest(tmp_path / "m.csv")


def tree(root, names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(b"text")
    return root


def read(layout, path, seed=0, **settings):
    own = {"layout": layout, "path": str(path), **settings}
    corpus = resolve({"name": "any", "corpus": own})["corpus"]
    listed = read_corpus(Origin.of("corpus", corpus, "").listing)[0]
    [fold] = assign_roles(listed, [], [], corpus | {"folds": None, "seed": seed}).folds.values()
    return [each._replace(split=side) for side, own in fold._asdict().items() for each in own]


def counts(utterances):
    return Counter((each.speaker, each.split) for each in utterances)


def test_speaker_ids_stay_text(tmp_path):
    rows = manifest(tmp_path, CLEAN)
    assert [each.speaker for each in rows] == ["007", "NA", "1e3", 'Zoë "Z" O\'Neil']
    assert (rows[0].path, rows[0].split) == (str(tmp_path / "a/1.wav"), "enroll")


@pytest.mark.parametrize("form", FORMS)
def test_each_spreadsheet_form_reads_as_the_clean_one(tmp_path, form):
    found, clean = (manifest(tmp_path, text) for text in (FORMS[form], CLEAN))
    assert [each._replace(columns=()) for each in found] == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs a header row with the columns path and speaker"),
        ("path,speaker,Speaker\n", "two columns for speaker"),
        (
            CLEAN + "x.wav,,test\ny.wav,a,spare\n",
            r"(?s)Line 6 has no speaker.*Line 7 has the split 'spare'",
        ),
        (CLEAN + "x.wav,Smith, J,test\n", "line 6 has more cells"),
        (CLEAN.encode("utf-16"), "Save it as 'CSV UTF-8'"),
    ],
)
def test_ambiguous_manifests_name_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        manifest(tmp_path, text)


def test_too_many_rows_are_refused(tmp_path):
    with pytest.raises(InputError, match="over 2,000,000 rows"):
        manifest(tmp_path, CLEAN + "a,b\n" * tables.MAX_UTTERANCES)


def test_known_priors(tmp_path):
    (tmp_path / "p.csv").write_text("Speaker;Prior\n007;25%\nb;0,75\n")
    assert read_priors(tmp_path / "p.csv") == {"007": 0.25, "b": 0.75}
    (tmp_path / "p.csv").write_text("speaker;prior\na;1,234\n")
    with pytest.raises(InputError, match="line 2: the prior '1,234'"):
        read_priors(tmp_path / "p.csv")


@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_yoho(tmp_path, case):
    sides = (("enroll", 4, 24), ("verify", 10, 4))
    names = [
        f"yoho/{side}/{who}/{s + 1}/62_31_{n}.wav"
        for who in (101, 102)
        for side, sessions, each in sides
        for s in range(sessions)
        for n in range(each)
    ]
    found = read(
        "yoho", tree(tmp_path, map(case, [*names, "yoho/enroll/101/1/._62.wav", "yoho/readme.txt"]))
    )
    assert counts(found) == {
        (who, side): n for who in ("101", "102") for side, n in (("enroll", 96), ("test", 40))
    }
    assert len({each.session for each in found}) == 14


@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_timit(tmp_path, case):
    sentences = ["sa1", "sa2", "si1", "si2", "si3", "sx9", "sx37", "sx127", "sx217", "sx307"]
    folders, endings = ("train/dr1/fcjf0", "test/dr8/mpam0"), ("wav", "phn", "txt", "wav.wav")
    found = read(
        "timit",
        tree(tmp_path, [case(f"{a}/{b}.{c}") for a in folders for b in sentences for c in endings]),
    )
    assert counts(found) == {
        (who, side): n for who in ("fcjf0", "mpam0") for side, n in (("enroll", 8), ("test", 2))
    }
    assert {each.name.lower()[-9:] for each in found if each.split == "test"} == {
        "sx217.wav",
        "sx307.wav",
    }


def test_librispeech_splits_by_chapter_where_it_can(tmp_path):
    chapters = [(19, 198), (19, 227), (26, 495)]
    names = [
        f"LibriSpeech/s/{a}/{b}/{a}-{b}{end}"
        for a, b in chapters
        for end in (".trans.txt", *(f"-{n}.flac" for n in range(5)))
    ]
    found = read("librispeech", tree(tmp_path, names))
    assert counts(found) == {
        ("19", "enroll"): 5,
        ("19", "test"): 5,
        ("26", "enroll"): 3,
        ("26", "test"): 2,
    }
    assert len({(each.session, each.split) for each in found if each.speaker == "19"}) == 2


def test_folders_ignore_clutter_and_find_audio_by_content(tmp_path):
    tree(
        tmp_path,
        [
            "a/1.WAV",
            "a/.DS_Store",
            "a/._1.WAV",
            "a/1.txt",
            "a/Thumbs.db",
            "__MACOSX/a/1.wav",
            "README",
        ],
    )
    (tmp_path / "a/take two").write_bytes(b"fLaC")
    (tmp_path / "a/loop").symlink_to(tmp_path)
    assert sorted(each.name for each in read("folders", tmp_path)) == ["a/1.WAV", "a/take two"]


def test_splits_are_seeded_and_settings_pick_subsets(tmp_path):
    tree(tmp_path, [f"{who}/{n}.wav" for who in "abc" for n in range(10)])
    assert (
        read("folders", tmp_path) == read("folders", tmp_path) != read("folders", tmp_path, seed=1)
    )
    chosen = read("folders", tmp_path, speakers=2, exclude_speakers=["a"], test_utterances=1)
    assert counts(chosen) == {
        (who, side): n for who in "bc" for side, n in (("enroll", 6), ("test", 1))
    }
    with pytest.raises(InputError, match="no speaker 'z'"):
        read("folders", tmp_path, speakers=["a", "z"])


def test_conversions_of_one_recording_stay_on_one_side(tmp_path):
    tree(tmp_path, [f"a/{n}.{ending}" for n in range(10) for ending in ("wav", "mp3")])
    assert len({(each.name[:3], each.split) for each in read("folders", tmp_path)}) == 10


def test_kaldi_segments_and_paths_from_the_recipe(tmp_path):
    data = tree(tmp_path, ["audio/a b.wav", "data/all/text"]) / "data/all"
    (data / "WAV.SCP").write_text("rec audio/a b.wav\r\n\n")
    (data / "utt2spk").write_text("u1 007\nu2\t007\n")
    (data / "segments").write_text("u1 rec 0 1.5\nu2 rec 1.5 -1\n")
    found = sorted((each.name, each.path, each.span) for each in read("kaldi", data))
    assert found == [
        ("u1", str(tmp_path / "audio/a b.wav"), (0, 1.5)),
        ("u2", str(tmp_path / "audio/a b.wav"), (1.5, None)),
    ]


@pytest.mark.parametrize(
    ("recordings", "message"),
    [
        ("u1 touch ran |\n", r"(?s)never runs.*u1: touch ran \|"),
        ("u2 a.wav\n", r"(?s)u2 has no speaker.*u1 has no audio"),
        ("u1\n", "line 1"),
    ],
)
def test_bad_kaldi_lists_are_refused_by_name(tmp_path, recordings, message):
    (tmp_path / "wav.scp").write_text(recordings)
    (tmp_path / "utt2spk").write_text("u1 a\n")
    with pytest.raises(InputError, match=message):
        read("kaldi", tmp_path)


def test_speechocean762_reduces_to_the_shared_manifest(shared):
    root = shared / "corpora/speechocean762-138"
    assert read("speechocean762", root, speakers=138) == read("manifest", root / "manifest.csv")


def test_a_split_under_another_heading_is_not_silently_ignored(tmp_path):
    (table := tmp_path / "m.csv").write_text("path,speaker,Set\na.wav,A,Train\nb.wav,A,Test\n")
    with pytest.raises(InputError, match=r"column 'Set' of .* looks like a split"):
        read_manifest(table)
    table.write_text("path,speaker,Set,Set\na.wav,A,Train,\nb.wav,A,Train,\n")
    assert [each.split for each in read_manifest(table)] == ["", ""]


def test_a_repeated_header_is_skipped_however_its_extra_column_is_spelt(tmp_path):
    table = tmp_path / "m.csv"
    table.write_text("path,speaker,Notes\na.wav,A,x\npath,speaker,notes\nb.wav,A,y\n")
    assert [each.name for each in read_manifest(table)] == ["a.wav", "b.wav"]


@pytest.mark.parametrize("words", ["train dev test", "Training validation", "train-1 test-1 other"])
def test_any_split_under_another_heading_is_refused(tmp_path, words):
    rows = [f"{at}.wav,A,{word}" for at, word in enumerate(words.split() * 2)]
    with pytest.raises(InputError, match=r"column 'partition' of .* looks like a split"):
        manifest(tmp_path, "\n".join(["path,speaker,partition", *rows]))


def test_dev_rows_are_neither_enrolled_nor_tested(tmp_path):
    text = CLEAN + "e.wav,007,dev\nf.wav,007,Validation\n"
    assert [each.split for each in manifest(tmp_path, text)][4:] == ["dev", "dev"]
    assert len(read("manifest", tmp_path / "m.csv")) == 4


@given(st.sets(st.integers(0, 10_000), min_size=1, max_size=200), st.integers(1, 30))
def test_a_new_speaker_changes_one_batch(numbers, size):
    def batches(names):
        return stable_batches(
            "b", sorted(names), lambda name: (name,), lambda some: len(some) <= size
        )

    before, after = batches(map(str, numbers)), batches([*map(str, numbers), "new"])
    assert sorted(name for some in after.values() for name in some) == sorted(
        [*map(str, numbers), "new"]
    )
    assert max(map(len, after.values())) <= size
    assert sum(after.get(name) != some for name, some in before.items()) <= 1
