"""The suites. Each runs its shapes on the chosen tools, and prints its tables."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from . import python_peers
from .commands import SIZES, time_commands
from .problem import Problem
from .programs import Programs
from .tables import PEERS, Results, print_errors, print_table, print_times, seconds
from .timing import Outcome

# A contender takes a problem and a time limit, and returns None if it cannot fit that model.
Contender = Callable[[Problem, float], Outcome | None]

# A peer is stopped once it cannot be the fastest, but never before this many seconds.
LEAST_LIMIT = 3.0
MOST_LIMIT = 120.0

FILES = {
    "gdsc": ("tissue", "ic50.RDEA119", "ic50.*"),
    "school": ("school", "score", ""),
    "ccle_ctrp2": ("cancer_type", "drug.ML311", "drug.*"),
}


@dataclass
class Bench:
    programs: Programs
    tools: list[str]

    def problems(self, shapes: list[str]) -> Iterator[Problem]:
        for shape in shapes:
            with tempfile.TemporaryDirectory(dir=self.programs.scratch) as folder:
                yield self.programs.generate(shape, Path(folder))

    def race(self, p: Problem, contenders: dict[str, Contender]) -> dict[str, Outcome]:
        outcomes: dict[str, Outcome] = {}
        for tool, contender in contenders.items():
            fastest = min([MOST_LIMIT] + [o.seconds for name, o in outcomes.items() if name in PEERS])
            if tool in self.tools and (outcome := contender(p, max(LEAST_LIMIT, fastest))):
                outcomes[tool] = outcome
                print(f"{p.name}, {tool}: {seconds(outcome)} s", file=sys.stderr)
        return outcomes

    def paths(self, title: str, shapes: list[str], languages: bool = False) -> None:
        run = self.programs
        contenders: dict[str, Contender] = {"go": lambda p, _: run.from_go(p)}
        if languages:
            contenders["avx2"] = lambda p, _: run.from_go(p, kernels="avx2")
            contenders["python"] = lambda p, _: run.from_python(p)
            contenders["r"] = lambda p, _: run.from_r(p)
        contenders |= {"adelie": python_peers.adelie_path, "glmnet": run.glmnet_path, "skglm": python_peers.skglm_path}
        results: Results = {}
        excess = {}
        for p in self.problems(shapes):
            outcomes = results[p.name] = self.race(p, contenders)
            objectives = {tool: p.objectives(o.path) for tool, o in outcomes.items() if not o.stopped}
            best = np.min(list(objectives.values()), axis=0, initial=np.inf)
            excess[p.name] = {tool: f"{np.max(own - best):.0e}" for tool, own in objectives.items()}
        print_times(title, "shape", results)
        print_table("The worst excess over the best objective found, as a share of the null objective", "shape", excess)

    def cross_validation(self, shapes: list[str]) -> None:
        contenders: dict[str, Contender] = {
            "go": lambda p, _: self.programs.from_go(p, "-cv", "-search"),
            "adelie": python_peers.adelie_cv,
            "glmnet": lambda p, _: self.programs.r("cv", p.runs, p.folder),
        }
        results = {p.name: self.race(p, contenders) for p in self.problems(shapes)}
        print_times("10-fold cross-validation over lambda and tau", "shape", results)
        print_errors("shape", results)

    def default_fit(self, shapes: list[str]) -> None:
        results: Results = {}
        for p in self.problems(shapes):
            contenders: dict[str, Contender] = {
                "go": lambda p, _: self.programs.from_go(p, "-cv", "-defaults", "-search"),
                "glmnet": lambda p, _: self.programs.r("pooled", p.runs, p.folder),
            }
            results[p.name] = self.race(p, contenders)
            if self.programs.baseline:
                flags = ["-cv", "-defaults", "-shape", '{"min_ratio": 0}']  # the first release has no -search
                results[p.name]["baseline"] = self.programs.from_go(p, *flags, baseline=True)
        print_times("The default fit, against a pooled cv.glmnet that ignores the groups", "shape", results)
        print_errors("shape", results)

    def files(self, names: list[str]) -> None:
        if "RIATA_DATASETS" not in os.environ:
            print("\nFile to chosen model: skipped, as RIATA_DATASETS does not name the data's folder.")
            return
        results: Results = {name: {} for name in names}
        for name, outcomes in results.items():
            file = Path(os.environ["RIATA_DATASETS"], f"{name}.csv.gz").resolve()
            outcomes["riata fit"] = self.programs.from_file(file, *FILES[name])
            if "glmnet" in self.tools:
                outcomes["glmnet"] = self.programs.r("file", self.programs.runs, file, *FILES[name])
        print_times("File to chosen model, against fread with cv.glmnet", "file", results)
        print_errors("file", results)

    def memory(self, shapes: list[str]) -> None:
        rows = {}
        for p in self.problems(shapes):
            row = rows[p.name] = {"matrix": f"{p.x.nbytes / 1e6:.0f}"}
            for job, flags in {"path": [], "cross-validation": ["-cv", "-search"]}.items():
                peak = self.programs.from_go(p, "-runs", 1, "-defaults", *flags).peak_bytes
                row[job] = f"{peak / 1e6:.0f} ({peak / p.x.nbytes:.2f}x)" if peak else "unknown"
        print_table("Peak resident megabytes of riata's process, matrix included, by default settings", "shape", rows)


SUITES: dict[str, tuple[Callable[[Bench, list[str]], None], list[str]]] = {
    "fit": (Bench.default_fit, ["small", "paper", "omics", "tall", "many", "text", "logistic"]),
    "path": (
        lambda bench, shapes: bench.paths("The path", shapes, languages=True),
        ["small", "paper", "omics", "tall", "many", "text", "logistic", "deep", "tall-logistic", "sparse-logistic"],
    ),
    "models": (lambda bench, shapes: bench.paths("Other models", shapes), ["poisson", "cox", "group-lasso"]),
    "blocks": (
        lambda bench, shapes: bench.paths("Several groupings or classes", shapes),
        ["nested", "crossed", "multinomial", "together"],
    ),
    "plain": (
        lambda bench, shapes: bench.paths("The plain lasso", shapes),
        ["plain-wide", "plain-tall", "plain-sparse"],
    ),
    "cv": (Bench.cross_validation, ["cv-paper", "cv-omics", "cv-tall"]),
    "file": (Bench.files, list(FILES)),
    "memory": (Bench.memory, ["paper", "omics", "tall", "many", "shuffled"]),
    "commands": (lambda bench, names: time_commands(bench.programs, names), list(SIZES)),
    "untuned": (
        lambda bench, shapes: bench.paths("Shapes that riata was not tuned on", shapes),
        ["uneven", "correlated", "odd", "shuffled", "wide-logistic", "widest", "taller", "more"],
    ),
}
