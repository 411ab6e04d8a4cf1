"""A terminal that a person can read: `snakemake --logger voxmix`, as the default profile sets it.

It shows progress, warnings and errors. Snakemake's own log file keeps everything, and a dry run,
`--printshellcmds` or `--verbose` shows everything too.
"""

import logging
import re
import sys

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

_ROUTINE = re.compile(
    r"Touching output file .snakemake|"
    r"host:|Building DAG|Using shell|Provided |Rules claiming|Select jobs|Execute \d|Assuming unre"
    r"|Updating checkpoint|DAG of jobs will|Complete log|Elapsed time|Conda environments: ignored"
    r"|Config file .* is extended|Job \d+ has been submitted|Shutting down|Exiting because a job"
    r"|WorkflowError:\s+At least one job did not|RuleException:\s+CalledProcessError"
)
_SHOWN_EVENTS = (None, LogEvent.ERROR, LogEvent.GROUP_ERROR)


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        settings = self.common_settings
        self._shows_all = (
            settings.dryrun or settings.printshellcmds or settings.verbose or settings.debug_dag
        )
        self._stream = sys.stdout if settings.stdout else sys.stderr
        self._rules: dict[int, str] = {}  # By job.
        self._seen: set[str] = set()
        self._latest = ""

    def emit(self, record: logging.LogRecord) -> None:
        event, details = getattr(record, "event", None), vars(record)
        if self._shows_all:
            self._show(self.format(record))
        elif event == LogEvent.JOB_INFO:
            self._rules[details["jobid"]] = details["rule_name"]
        elif event == LogEvent.JOB_FINISHED:
            self._latest = self._rules.get(details["job_id"], "")
        elif event == LogEvent.PROGRESS:
            self._progress(details["done"], details["total"])
        elif event == LogEvent.JOB_ERROR:
            self._failure(record)
        elif event in _SHOWN_EVENTS and not _ROUTINE.match(record.getMessage()):
            self._show(self.format(record))

    def _progress(self, done: int, total: int) -> None:
        """A line for each rule's first job, and on a terminal a count that moves between them."""
        line = f"[{done:>{len(str(total))}}/{total}] {self._latest}"
        if done == total or self._latest in ("all", "study", "records", "write_report"):
            return  # The report prints the last words.
        if self._latest not in self._seen:
            self._seen.add(self._latest)
            self._show(line)
        elif self._stream.isatty():
            print(f"\x1b[K{line}", end="\r", file=self._stream, flush=True)

    def _failure(self, record: logging.LogRecord) -> None:
        """A local job has printed its own message. One on a cluster has left it in its log."""
        details = vars(record)
        line = f"The rule {details['rule_name']} failed. Its log: {', '.join(details['log'])}"
        if self.common_settings.show_failed_logs:
            self._show(self.format(record))
        elif line not in self._seen:
            self._seen.add(line)
            self._show(line)

    def _show(self, text: str) -> None:
        if text.strip():
            print("\x1b[K" * self._stream.isatty() + text, file=self._stream, flush=True)
