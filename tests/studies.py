"""Running the real workflow in a test's own folder."""

import json
import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from voxmix.pipeline.home import snakemake_command


@dataclass
class Outcome:
    output: str
    results: Path

    @property
    def rules(self):
        """How many jobs of each rule ran."""
        return Counter(re.findall(r"Finished jobid: \d+ \(Rule: (?!all)(\w+)\)", self.output))

    def total(self, pattern):
        return sum(map(int, re.findall(pattern, self.output)))

    def table(self, name):
        text = dict.fromkeys(("speaker", "decided"), str)
        return pd.read_csv(
            self.results / f"tables/{name}.csv", dtype=text, keep_default_na=False, na_values=[""]
        )


def run(folder, corpus, *options, cores=2, fails=False, env=None, **settings):
    """A small ML study, unless the settings say otherwise. A path is a corpus in YOHO's layout."""
    corpus = corpus if isinstance(corpus, dict) else {"layout": "yoho", "path": corpus}
    config = {"name": "study", "corpus": corpus, "mixtures": [4], "systems": ["ML"], **settings}
    (folder / "study.json").write_text(json.dumps(config, default=str))
    command = snakemake_command(["--cores", str(cores), *options, "--configfile", "study.json"])
    done = subprocess.run(
        command,
        cwd=folder,
        env=env,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    assert bool(done.returncode) == fails, done.stdout
    assert "Traceback" not in done.stdout, done.stdout
    return Outcome(done.stdout, folder / "results" / config["name"])
