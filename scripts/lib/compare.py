"""Runs built benchmarks in turn, and prints Cohort's times beside its peers' as Markdown."""

import argparse
import json
import math
import os
import re
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from xml.sax.saxutils import escape

NANOSECONDS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}
PEERS = {"by_hand_peer": "By hand", "openmp_peer": "OpenMP", "onetbb_peer": "oneTBB"}
# What Kokkos advises. Cohort runs on its defaults.
BOUND = {"OMP_PROC_BIND": "spread", "OMP_PLACES": "threads"}
# What the rows of each program are, in a user's words.
GROUPS = {"fluids": "Physics kernels", "matter": "Physics kernels",
          "untuned": "Physics kernels, not tuned for", "inner_loops": "Physics with inner loops",
          "math": "Maths functions", "loops": "Simple loops", "boxes": "Stencils and other boxes",
          "reduce": "Reductions", "scan": "Scans", "team": "Teams and partitions",
          "copy": "Copies and fills", "memory": "Temporary Views and gathers",
          "containers": "Containers", "algorithms": "Sorts, random numbers, algorithms",
          "simd": "SIMD types", "half": "Half precision", "graph": "Graphs",
          "lifecycle": "Starting and stopping"}


def run(program, pattern, environment):
    """The time of each matching row of one program, in nanoseconds."""
    # Google Benchmark appends to a row's name how it is timed.
    pattern = pattern.replace("$", "(/iterations:1)?/real_time$")
    flags = [f"--benchmark_filter={pattern}", "--benchmark_format=json", "--benchmark_min_time=0.05"]
    result = subprocess.run([program, *flags], env=os.environ | environment, text=True,
                            capture_output=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{program} failed:\n{result.stderr}")
    rows = json.loads(result.stdout)["benchmarks"] if result.stdout.strip() else []
    return {re.sub("(/iterations:1)?/(real|manual)_time$", "", row["name"]):
            row["real_time"] * NANOSECONDS[row["time_unit"]]
            for row in rows if not row.get("error_occurred")}


def measure(options):
    """The median time of each row for each contender, and the group of each row. Kokkos's time is
    that of its fastest build."""
    runs = []
    for program in sorted(options.cohort.glob("*_bench")):
        runs.append(("Cohort", program, {}))
        runs += [("Kokkos", build / program.name, BOUND) for build in options.kokkos]
    runs += [(name, options.cohort / file, BOUND if name == "OpenMP" else {})
             for file, name in PEERS.items()]
    samples = defaultdict(list)
    for number in range(options.rounds):
        print(f"Round {number + 1} of {options.rounds}", file=sys.stderr)
        for name, program, environment in runs:
            if program.exists():
                for row, time in run(program, options.filter, environment).items():
                    samples[row, name, program].append(time)
    table = defaultdict(dict)
    groups = {}
    for (row, name, program), times in samples.items():
        if name == "Cohort":
            groups[row] = GROUPS.get(program.name.removesuffix("_bench"), program.name)
        table[row][name] = min(statistics.median(times), table[row].get(name, math.inf))
    return {row: times for row, times in table.items() if "Cohort" in times}, groups


def duration(time):
    unit = max((u for u in NANOSECONDS if NANOSECONDS[u] <= max(time, 1) * 1.0005),
               key=NANOSECONDS.get)
    return f"{time / NANOSECONDS[unit]:.3g} {unit}"


def print_table(table, ratios):
    others = [name for name in ("Kokkos", *PEERS.values())
              if any(name in times for times in table.values())]
    print("| Row/size | Cohort | " + " | ".join(others) + " |")
    print("|---" * (2 + len(others)) + "|")
    for row in sorted(table, key=lambda row: ratios.get(row, math.inf)):
        times = table[row]
        cells = [f"{duration(times[name])} ({times[name] / times['Cohort']:.2f}x)"
                 if name in times else "" for name in others]
        print(f"| {row} | {duration(times['Cohort'])} | " + " | ".join(cells) + " |")


def summarise(ratios, groups):
    """Each group's name, number of rows, and mean, least and greatest ratio, the best first."""
    members = defaultdict(list)
    for row, ratio in ratios.items():
        members[groups[row]].append(ratio)
    return sorted(((name, len(values), statistics.geometric_mean(values), min(values), max(values))
                   for name, values in members.items()), key=lambda group: -group[2])


def print_summary(summary, ratios):
    print("\n| Group | Rows | Geometric mean | Least | Most |\n|---|---|---|---|---|")
    for name, count, mean, least, most in summary:
        print(f"| {name} | {count} | {mean:.2f}x | {least:.2f}x | {most:.2f}x |")
    print(f"| **All** | {len(ratios)} | **{statistics.geometric_mean(ratios.values()):.2f}x** | | |")


def draw_chart(path, summary):
    """A bar for each group's mean and a line for its spread, on a logarithmic scale."""
    origin, per_doubling, pitch, powers = 380, 70, 26, range(-1, 6)
    height = pitch * len(summary) + 70

    def place(ratio):
        return origin + per_doubling * min(max(math.log2(ratio), powers[0]), powers[-1])

    parts = ['<rect width="100%" height="100%" fill="white"/>',
             '<text x="10" y="18" font-weight="bold">Speed over Kokkos: each group\'s mean (bar), '
             'and from its slowest row to its fastest (line)</text>']
    for power in powers:
        x = place(2 ** power)
        parts.append(f'<path d="M{x} 50V{height}" stroke="{"#333" if power == 0 else "#ddd"}"/>'
                     f'<text x="{x}" y="44" text-anchor="middle">{2 ** power:g}x</text>')
    for index, (name, _, mean, least, most) in enumerate(summary):
        y = 68 + pitch * index
        parts.append(f'<text x="240" y="{y + 4}" text-anchor="end">{escape(name)}</text>'
                     f'<text x="295" y="{y + 4}" text-anchor="end">{mean:.2g}x</text>'
                     f'<path d="M{origin} {y}H{place(mean):.1f}" stroke-width="16" '
                     f'stroke="{"#7db3e3" if mean >= 1 else "#e3907d"}"/>'
                     f'<path d="M{place(least):.1f} {y}H{place(most):.1f}" stroke="#333"/>')
    path.write_text(f'<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{height}" '
                    'font-family="sans-serif" font-size="13">\n' + "\n".join(parts) + "\n</svg>\n")


def main():
    parser = argparse.ArgumentParser(prog="bench")
    parser.add_argument("cohort", type=Path)
    parser.add_argument("kokkos", type=Path, nargs="*")
    parser.add_argument("--filter", default=".")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--chart", type=Path)
    options = parser.parse_args()
    table, groups = measure(options)
    if not table:
        sys.exit(f"bench: no row matches {options.filter!r}, or --rounds is below 1")
    ratios = {row: times["Kokkos"] / times["Cohort"]
              for row, times in table.items() if "Kokkos" in times}
    print_table(table, ratios)
    if ratios:
        summary = summarise(ratios, groups)
        print_summary(summary, ratios)
        if options.chart:
            draw_chart(options.chart, summary)


if __name__ == "__main__":
    main()
