"""Draws what `speed.py --json` wrote: how many times as long, or as much, each peer takes."""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", type=Path)
    parser.add_argument("picture", type=Path)
    options = parser.parse_args()
    figures = [figure for figure in json.loads(options.figures.read_text()) if figure["peer"]][::-1]
    ratios = [figure["peer_figure"] / figure["skc"] for figure in figures]
    labels = [f"{figure['work'].replace('`', '')}\nagainst {figure['peer']}" for figure in figures]

    plt.rcParams.update({"svg.fonttype": "none", "font.size": 9})
    _, axes = plt.subplots(figsize=(8, 4.5), layout="constrained")
    axes.bar_label(axes.barh(labels, ratios, color="#3b6ea5"), fmt="%.1f×", padding=3)
    axes.axvline(1, color="#444444", linewidth=0.8)
    axes.set_xlabel("The peer's figure ÷ skc's. Past 1, skc is ahead.")
    axes.spines[["top", "right"]].set_visible(False)
    plt.savefig(options.picture, metadata={"Date": None, "Creator": None} if options.picture.suffix == ".svg" else None)


if __name__ == "__main__":
    main()
