"""Starts a Ray cluster of two nodes, runs commands on it and locally, and writes what it saw to seen.json.

test_workers.py runs this as the first process of a new network and process namespace, so the cluster ends with it.
"""

import contextlib
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import ray

from paraeval.cli import console
from paraeval.cli.main import main
from paraeval.core import store
from paraeval.engine import compute

HEAD, WORKER = "10.77.0.1", "10.77.0.2"
ADDRESS = f"{HEAD}:6379"


def start_cluster():
    if os.getpid() != 1 or subprocess.check_output(["ip", "route"]):
        sys.exit("Run this inside a namespace of its own.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    head = ["--head", "--port=6379", "--include-dashboard=false"]
    for address, role in ((HEAD, head), (WORKER, [f"--address={ADDRESS}"])):
        subprocess.run(["ip", "address", "add", f"{address}/32", "dev", "lo"], check=True)
        common = [
            "--num-cpus=1",
            "--object-store-memory=100000000",
            "--disable-usage-stats",
            f"--node-ip-address={address}",
        ]
        subprocess.run([Path(sys.executable).with_name("ray"), "start", *role, *common], check=True)


def paraeval(*arguments, cache=False):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        try:
            main([*arguments, *([] if cache else ["--no-cache"])])
        except SystemExit as stop:
            return stop.code or [json.loads(line) for line in out.getvalue().splitlines()]


def grid(folder, *more):
    """Each seed's dev perplexity."""
    with contextlib.suppress(SystemExit):
        main(["amr", "run", "grid.toml", "-o", folder, *more])
    (arm,) = json.loads(Path(folder, "report/scores.json").read_text(encoding="utf-8"))["arms"]
    return [min(run["dev_perplexity"].values()) for run in arm["runs"]]


def downstream(folder, *more):
    flags = ["--classifier", "linear", "--arms", "base", "--size", "20", "--seeds", "2", "--format", "csv"]
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.suppress(SystemExit):
        main(["downstream", "labelled.jsonl", *flags, "-o", folder, *more])
    return out.getvalue()


def killing(killed):
    """A stand-in for the progress bar. Early in each stage it kills every worker that could be holding a shard."""

    def step(done, total):
        if total / 10 < done < total / 2:
            titles = {process: "".join(process.info["cmdline"] or ()) for process in psutil.process_iter(["cmdline"])}
            stage = "encoder" if any(title.startswith("ray::_Encoders") for title in titles.values()) else "task"
            workers = [
                process
                for process, title in titles.items()
                if title.startswith(("ray::_Encoders", "ray::score_shard", "ray::IDLE"))
            ]
            if workers and stage not in killed:
                killed.append(stage)
                for process in workers:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        process.kill()

    return lambda models: contextlib.nullcontext(step)


def observe(examples):
    def scores(*more):
        files = [f"{examples}/preds.txt", f"{examples}/refs.txt", "-s", f"{examples}/src.txt"]
        rows = paraeval("score", *files, "-m", "relevance,self-bleu,jaccard", "--fast", "--segments", "-", *more)
        return [row[metric] for row in rows for metric in ("relevance", "self-bleu", "jaccard")]

    compute.LEXICAL_CHARACTERS = compute.MODEL_CHARACTERS = 200
    selecting = ["filter", f"{examples}/candidates.jsonl", "--top", "2"]
    seen = {"score": scores(), "score on ray": scores("--ray", ADDRESS), "killed": []}
    seen["filter"] = paraeval(*selecting)
    store.BATCH_BYTES = 600  # Several batches
    store._VALUES_FOR_EACH_MEASURED = 2
    with ray.init(ADDRESS):
        actors = len(ray._private.state.actors())
        seen["filter on ray"] = paraeval(*selecting, "--ray", ADDRESS, cache=True)
        seen["actors of filter"] = len(ray._private.state.actors()) - actors
    seen["dead address"] = paraeval(*selecting, "--ray", f"{HEAD}:1")
    seen |= {"grid": grid("here"), "grid on ray": grid("there", "--ray", ADDRESS)}
    seen |= {"downstream": downstream("near"), "downstream on ray": downstream("far", "--ray", ADDRESS)}
    console.progress = killing(seen["killed"])
    seen["score with kills"] = scores("--ray", ADDRESS)
    with ray.init(ADDRESS):
        return seen | {"nodes": sum(node["Alive"] for node in ray.nodes())}


if __name__ == "__main__":
    start_cluster()
    Path("seen.json").write_text(json.dumps(observe(sys.argv[1])))
