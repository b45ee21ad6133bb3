#!/usr/bin/env python3
"""usage: speed.py [--check]

Writes the tables of docs/speed.md and README.md from the output of `gimbal bench --json` in docs/speed/. With --check,
it only fails if they are not what it would write.
"""

import json
import re
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
REGION = re.compile(r"(<!-- figures: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
COLUMNS = {"cuda": "CUDA", "vulkan": "Vulkan", "opengl": "OpenGL", "opencl": "OpenCL", "cpu": "CPU"}


@dataclass(frozen=True)
class Row:
    label: str
    workload: str
    variant: str | None = None
    key: str = "value"
    file: str = "default"
    scale: float = 1


MLP = Row("`mlp` of width 512, µs a step", "mlp", "width 512 FP32")
CONV = Row("`conv`, µs a step", "conv", "FP32")
SAC = Row("`sac`, updates a second", "sac", "FP32")
PPO = Row("`ppo`, million steps a second", "ppo", "FP32", scale=1e-6)
GEMM = Row("`gemm`, TFLOP/s", "gemm", "FP32", file="portable")
SORT = Row("`sort`, ms", "sort", file="portable")
FLUID = Row("`fluid`, times real time", "fluid")

TABLES = {
    "headline": [
        replace(MLP, label="A training step of a dense network, µs"),
        replace(CONV, label="A step of a convolutional one, µs"),
        replace(SAC, label="SAC, updates a second"),
        replace(PPO, label="PPO, million steps a second"),
        replace(GEMM, label="The portable matrix product, TFLOP/s"),
        replace(SORT, label="The portable sort of 67 million pairs, ms"),
        replace(FLUID, label="A million particles of water, times real time"),
    ],
    "training": [
        MLP,
        Row("The same with TF32", "mlp", "width 512 TF32"),
        Row("`mlp` of width 256, µs a step", "mlp", "width 256 FP32"),
        Row("The same with TF32", "mlp", "width 256 TF32"),
        CONV,
        Row("The same with TF32", "conv", "TF32"),
        SAC,
        Row("The same with TF32", "sac", "TF32"),
        PPO,
    ],
    "matter": [
        FLUID,
        Row("Bytes a particle", "fluid", key="bytes_per_particle"),
        Row("Peak mean compression, %", "fluid", key="peak_mean_compression", scale=100),
        Row("Cost of ten times the particles", "fluid", key="cost_of_ten_times"),
        Row("Cost with 1,000 bodies", "fluid", key="cost_with_bodies"),
        Row("Meshing its surface, ms", "fluid", key="meshing_ms"),
        Row("`cloth`, times real time", "cloth"),
    ],
    "arrays": [
        Row("`expr`, µs", "expr", file="portable"),
        Row("`kde`, µs", "kde", file="portable"),
        Row("`reduce`, ms", "reduce", file="portable"),
        Row("`scan`, ms", "scan", file="portable"),
        Row("The same with overrides", "scan"),
        SORT,
        Row("The same with overrides", "sort"),
        GEMM,
        Row("The same with overrides", "gemm", "FP32"),
        Row("In TF32", "gemm", "TF32"),
        Row("In FP16", "gemm", "FP16"),
    ],
    "drawing": [
        Row("`scene`, ns a body", "scene"),
        Row("The link's share", "scene", key="link_ns"),
        Row("The renderer's share", "scene", key="record_ns"),
        Row("With a tenth of the bodies", "scene", key="ns_with_a_tenth"),
        Row("With poses in one array", "scene", key="ns_packed"),
        Row("Draw calls", "scene", key="draw_calls"),
        Row("`lights`, times the frame with none", "lights"),
        Row("The frame with none, ms", "lights", key="dark_ms"),
        Row("`record`, % of a frame", "record"),
        Row("Bytes for a moving body in a step", "record", key="bytes_a_body"),
        Row("Bytes for a world at rest in a step", "record", key="bytes_a_step_at_rest"),
        Row("Opening the file, ms", "record", key="open_ms"),
        Row("Going to a frame, ms", "record", key="seek_ms"),
    ],
    "hal": [
        Row("`bandwidth`, GB/s", "bandwidth"),
        Row("With one float a lane", "bandwidth", key="one_float_a_lane"),
        Row("`dispatch`, µs", "dispatch"),
        Row("`transfer`, GB/s written", "transfer"),
        Row("GB/s read", "transfer", key="read"),
        Row("GB/s from a mapped buffer", "transfer", key="mapped"),
        Row("One word there and back, µs", "transfer", key="round_trip_us"),
        *(Row(f"`integer` on {n:,}, Gop/s", "integer", f"{n} thread{'s' * (n > 1)}") for n in (1, 1024, 1048576)),
        *(Row(f"`groups` on {n:,} floats", "groups", f"float, {n} items") for n in (4096, 131072, 4194304)),
    ],
    "no-gpu": [
        replace(MLP, file="no-gpu"),
        Row("`fluid` with 1,024 particles, times real time", "fluid", file="no-gpu"),
        Row("`cloth` with 1,000 vertices, times real time", "cloth", file="no-gpu"),
    ],
}


def results_of(row: Row) -> list[dict[str, Any]]:
    lines = (ROOT / "docs" / "speed" / f"{row.file}.jsonl").read_text(encoding="utf-8").splitlines()
    results = [r for r in map(json.loads, lines) if r["workload"] == row.workload and r["backend"] in COLUMNS]
    results = [r for r in results if row.variant in (None, r.get("variant"))]
    if not results or not all(r["verified"] for r in results):
        sys.exit(f"docs/speed/{row.file}.jsonl has no result, or a wrong one, for {row.label}")
    return results


def figure(value: float) -> str:
    """To three digits."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"


def cells_of(row: Row) -> dict[str, str]:
    results = results_of(row)
    cells = {COLUMNS[r["backend"]]: figure(r[row.key] * row.scale) for r in results}

    # A peer's figure and the CPU's go with the workload's main value.
    first = results[0] if row.key == "value" else {}
    if first.get("cpu_value"):
        cells["CPU"] = figure(first["cpu_value"] * row.scale)
    if first.get("peer"):
        library = re.sub(r"^(JAX|PyTorch) .*", r"\1", first["peer"])
        cells["Peer"] = f"{library} {figure(first['peer_value'] * row.scale)}"
    return cells


def table(name: str) -> str:
    rows = TABLES[name]
    cells = [cells_of(row) for row in rows]
    columns = [column for column in (*COLUMNS.values(), "Peer") if any(column in row for row in cells)]
    if name == "headline":
        columns.remove("CPU")

    lines = [[results_of(rows[0])[0]["device"], *columns], ["---", *("---:" for _ in columns)]]
    for row, found in zip(rows, cells, strict=True):
        lines.append([row.label, *(found.get(column, "") for column in columns)])
    return "\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines) + "\n"


def main() -> None:
    for page in (ROOT / "README.md", ROOT / "docs" / "speed.md"):
        old = page.read_text(encoding="utf-8")
        new = REGION.sub(lambda region: region[1] + table(region[2]) + region[3], old)
        if new != old and sys.argv[1:]:
            sys.exit(f"The tables of {page.name} differ from their data. Run scripts/speed.py with no argument.")

        if new != old:
            draft = page.with_suffix(".new")
            draft.write_text(new, encoding="utf-8")
            draft.replace(page)


if __name__ == "__main__":
    main()
