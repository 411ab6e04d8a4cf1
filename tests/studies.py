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
    log: str  # Snakemake's own, which lists every job.

    @property
    def rules(self):
        """How many jobs of each rule ran."""
        return Counter(
            re.findall(r"Finished jobid: \d+ \(Rule: (?!all|study|records)(\w+)\)", self.log)
        )

    def total(self, pattern):
        """The sum of a number in the logs of the jobs that ran."""
        logs = set(re.findall(r"log: (logs/\S+)", self.log))
        text = "".join((self.results.parents[1] / log).read_text() for log in logs)
        return sum(map(int, re.findall(pattern, text)))

    def table(self, name):
        text = dict.fromkeys(
            ("speaker", "decided", "utterance", "enroll", "test", "session", "components"), str
        )
        return pd.read_csv(
            self.results / f"tables/{name}.csv", dtype=text, keep_default_na=False, na_values=[""]
        )


def run(folder, corpus, *options, cores=2, fails=False, env=None, snakefile=None, **settings):
    """A small ML study, unless the settings say otherwise. A path is a corpus in YOHO's layout."""
    corpus = corpus if isinstance(corpus, dict) else {"layout": "yoho", "path": corpus}
    config = {"name": "study", "corpus": corpus, "mixtures": [4], "systems": ["ML"], **settings}
    (folder / "study.json").write_text(json.dumps(config, default=str))
    command = snakemake_command(["--cores", str(cores), *options, "--configfile", "study.json"])
    if snakefile:
        command[command.index("--snakefile") + 1] = str(snakefile)
    earlier = set(folder.glob(".snakemake/log/*"))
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
    log = "".join(path.read_text() for path in set(folder.glob(".snakemake/log/*")) - earlier)
    return Outcome(done.stdout, folder / "results" / config["name"], log)
