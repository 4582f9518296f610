"""The contenders that are not Python peers: riata from each language, and glmnet."""

import json
import os
import statistics
import subprocess
import tempfile
from functools import cached_property
from pathlib import Path

from scipy import sparse

from .problem import LAMBDAS, Problem, read_compressed
from .timing import Outcome, repeat

ROOT = Path(__file__).resolve().parents[2]


def call(*command: object, **environment: str) -> None:
    """Runs a command, and shows what it printed only if it fails."""
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=ROOT, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{' '.join(words)} failed:\n{done.stdout}{done.stderr}")


def read_outcome(folder: Path, columns: int) -> Outcome:
    result = json.loads((folder / "result.json").read_text())
    outcome = Outcome(**result | {"seconds": statistics.median(result["seconds"])})
    if (folder / "coef.f64").exists():
        outcome.path = sparse.csr_matrix(read_compressed(folder, "coef"), shape=(LAMBDAS, columns))
    return outcome


class Programs:
    """Builds what it runs from this checkout, in a scratch folder."""

    def __init__(self, scratch: Path, runs: int, baseline: str | None) -> None:
        self.scratch, self.runs, self.baseline = scratch, runs, baseline
        call("go", "build", "-o", f"{scratch}/", "./bench/fit", "./cmd/riata")
        os.environ["RIATA_BINARY"] = str(scratch / "riata")
        if baseline:
            source = scratch / "baseline"
            source.mkdir()
            call("git", "archive", "-o", source / "source.tar", baseline)
            call("tar", "-xf", source / "source.tar", "-C", source)
            call("go", "-C", source, "build", "-o", "built/", "./bench/fit", "./cmd/riata")

    def program(self, name: str, baseline: bool) -> Path:
        return self.scratch / "baseline" / "built" / name if baseline else self.scratch / name

    def generate(self, shape: str, folder: Path) -> Problem:
        call(self.scratch / "fit", "-runs", 0, "-out", folder, shape)
        return Problem(shape, folder, self.runs)

    def from_go(self, p: Problem, *flags: object, kernels: str = "", baseline: bool = False) -> Outcome:
        with tempfile.TemporaryDirectory(dir=self.scratch) as out:
            call(self.program("fit", baseline), "-runs", p.runs, "-out", out, *flags, p.name, RIATA_KERNELS=kernels)
            return read_outcome(Path(out), p.columns)

    def from_python(self, p: Problem) -> Outcome | None:
        import riata  # here, so that the other contenders run without pandas

        if p.survival or not p.simple:
            return None
        groups = p.group if p.blocks else None
        settings = {"family": p.family, "lambdas": p.lambdas, "standardize": False, "intercept": False}
        riata.path(p.x[:50, :2], p.y[:50], **settings)  # starts its child process
        seconds, path = repeat(lambda: riata.path(p.x, p.y, groups, **settings).coefs, p.runs)
        return Outcome(seconds, path[:, : p.columns])

    @cached_property
    def r_library(self) -> Path:
        library = self.scratch / "library"
        library.mkdir()
        call("R", "CMD", "INSTALL", "--clean", f"--library={library}", "r")
        return library

    def from_r(self, p: Problem) -> Outcome | None:
        if p.survival or not p.simple:
            return None
        return self.r("riata", p.runs, p.folder, self.r_library, columns=p.columns)

    def glmnet_path(self, p: Problem, limit: float) -> Outcome | None:
        return None if p.set_size > 1 else self.r("path", p.runs, p.folder, limit, columns=p.columns)

    def r(self, job: str, runs: int, *arguments: object, columns: int = 0) -> Outcome:
        with tempfile.TemporaryDirectory(dir=self.scratch) as out:
            call("Rscript", Path(__file__).with_name("jobs.R"), job, out, runs, *arguments)
            return read_outcome(Path(out), columns)

    def from_file(self, file: Path, group: str, y: str, drop: str) -> Outcome:
        model = self.scratch / "model.json"
        flags = ["--id", "id", "--group", group, "--y", y, "-o", model, *(["--drop", drop] if drop else [])]
        seconds, _ = repeat(lambda: call(self.scratch / "riata", "fit", file, *flags), self.runs)
        saved = json.loads(model.read_text())
        return Outcome(seconds, error=saved["cv"]["error"]["mean"])
