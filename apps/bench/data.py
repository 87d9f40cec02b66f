"""How long a rank is blocked while its data is saved and restored."""

from libraries import CORES, Library, output_of


def show_row(encore: Library, mib: int, ranks: int, rounds: int, options: list[str]) -> None:
    launcher, *rest = encore.command(ranks, "data", mib, rounds)
    copy, write, restore = (float(us) / 1e3 for us in output_of([launcher, *options, *rest]).split())
    label = f"{mib} MiB, {ranks} rank{'s' * (ranks > 1)}" + ", with disk" * bool(options)
    print(f"{label:36}{copy:12.3f}{write:12.3f}{write / copy:8.2f}{restore:12.3f}{restore / copy:8.2f}", flush=True)


def show(encore: Library, sizes_mib: list[int], rounds: int) -> None:
    print(f"\n{'Blocked, by data a rank (ms)':36}{'memcpy':>12}{'write':>12}{'ratio':>8}{'restore':>12}{'ratio':>8}")
    for mib in sizes_mib:
        repeats = rounds * max(3, 256 // mib)
        show_row(encore, mib, min(2, CORES), repeats, [])
        # The agent gets a core of its own.
        ranks = max(1, min(2, CORES - 1))
        show_row(encore, mib, ranks, repeats, ["--checkpoint-dir", str(encore.folder / f"checkpoints-{mib}")])
