"""The subcommands. Lazy imports keep --help quick."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Exit, Option, Typer

import keenmeans
from keenmeans._cli import options as opt
from keenmeans._cli.terminal import print_json, print_lines, print_table, progress_bar
lazy from keenmeans._cli.results import print_moves, print_revenue, print_segments, print_treatment
lazy from keenmeans._tables.model import model_path
lazy from keenmeans._tables.outliers import rank_outliers
lazy from keenmeans._tables.preparing.revenue import other_notes
lazy from keenmeans._tables.preparing.transactions import Customers
lazy from keenmeans._tables.reading.compressed import COMPRESSIONS
lazy from keenmeans._tables.result import Segmentation
lazy from keenmeans._tables.writing.export import check_table_name, table_writer
lazy from keenmeans._tables.writing.output import check_targets, result_files, write_files

app = Typer(
    add_completion=False,
    rich_markup_mode=None,  # Rich would double the time that --help takes
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

# What the command line itself acts on. Every other option goes to the Python function.
_OWN_OPTIONS = {"file", "files", "model", "out", "force", "json", "format", "top"}
_TAKES_LISTS = {"allow_extra_args": True}  # for --columns a b c


def _show_version(asked: bool) -> None:
    if asked:
        print(f"keenmeans {keenmeans.__version__}")
        raise Exit


@app.callback()
def overview(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Segment customers, find unusual rows and reduce an image's colours, with k-means."""


@app.command(context_settings=_TAKES_LISTS)
def segment(
    context: Context,
    file: opt.File,
    k: opt.K = None,
    out: opt.Folder = None,
    force: opt.Force = False,
    json: opt.Json = False,
    format: opt.Format = "csv",
    previous: opt.Previous = None,
    allow_mismatch: opt.AllowMismatch = False,
    outcome: opt.Outcome = None,
    min_size: opt.MinSize = None,
    max_size: opt.MaxSize = None,
    columns: opt.Columns = None,
    include: opt.Include = None,
    describe: opt.Describe = None,
    ignore: opt.Ignore = None,
    log: opt.Log = None,
    no_log: opt.NoLog = None,
    no_cap: opt.NoCap = None,
    no_scale: opt.NoScale = None,
    fill: opt.Fill = None,
    as_of: opt.AsOf = None,
    only: opt.Only = None,
    exclude: opt.Exclude = None,
    encoding: opt.Encoding = None,
    sheet: opt.Sheet = None,
    separator: opt.Separator = None,
    decimal: opt.Decimal = None,
    date_order: opt.DateOrder = None,
    time_zone: opt.TimeZone = None,
) -> None:
    """Segment a table with one row for each customer.

    Writes segments.csv, model.json and report.html.
    """
    job = partial(keenmeans.segment, **_passed_on(context))
    _segment_with(job, [file], out, force, json, format, previous)


@app.command()
def rfm(
    context: Context,
    files: opt.Files,
    k: opt.K = None,
    out: opt.Folder = None,
    force: opt.Force = False,
    json: opt.Json = False,
    format: opt.Format = "csv",
    previous: opt.Previous = None,
    allow_mismatch: opt.AllowMismatch = False,
    outcome: opt.Outcome = None,
    customer: Annotated[str | None, opt.column("Who bought.")] = None,
    date: Annotated[str | None, opt.column("When.")] = None,
    order: Annotated[str | None, opt.column("Order id, or '' for one order a day.")] = None,
    amount: Annotated[str | None, opt.column("Value of the row.")] = None,
    quantity: Annotated[str | None, opt.column("Units, to multiply by --price.")] = None,
    price: Annotated[str | None, opt.column("Price of one unit.")] = None,
    as_of: opt.AsOf = None,
    only: opt.Only = None,
    exclude: opt.Exclude = None,
    keep: opt.Keep = None,
    returns: opt.Returns = None,
    ignore: opt.Unread = None,
    subtract: opt.Subtract = None,
    discount_rate: opt.DiscountRate = None,
    amount_per: opt.AmountPer = None,
    duplicates: opt.Duplicates = None,
    encoding: opt.Encoding = None,
    sheet: opt.Sheet = None,
    separator: opt.Separator = None,
    decimal: opt.Decimal = None,
    date_order: opt.DateOrder = None,
    time_zone: opt.TimeZone = None,
) -> None:
    """Segment a log by recency, frequency and monetary value.

    Columns that are not named are found by their headers or shape. Writes segments.csv,
    model.json and report.html.
    """
    job = partial(keenmeans.rfm, **_passed_on(context))
    _segment_with(job, files, out, force, json, format, previous)


@app.command()
def apply(
    context: Context,
    model: Annotated[Path, Argument(metavar="MODEL", help="A model.json, or its folder.")],
    files: opt.Files,
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="FILE", help="File to write.  [default: NAME-labelled.csv]"),
    ] = None,
    force: opt.Force = False,
    json: opt.Json = False,
    allow_mismatch: opt.AllowMismatch = False,
    as_of: opt.AsOf = None,
    only: opt.Only = None,
    exclude: opt.Exclude = None,
    keep: opt.Keep = None,
    returns: opt.Returns = None,
    ignore: opt.Unread = None,
    subtract: opt.Subtract = None,
    discount_rate: opt.DiscountRate = None,
    amount_per: opt.AmountPer = None,
    duplicates: opt.Duplicates = None,
    encoding: opt.Encoding = None,
    sheet: opt.Sheet = None,
    separator: opt.Separator = None,
    decimal: opt.Decimal = None,
    date_order: opt.DateOrder = None,
    time_zone: opt.TimeZone = None,
) -> None:
    """Label new rows with a saved model, without refitting."""
    target, inputs = out or Path(f"{_stem(files[0])}-labelled.csv"), [*files, model_path(model)]
    check_targets([target], inputs, force=force)
    check_table_name(target)
    loaded = keenmeans.load_model(model)
    with progress_bar(2) as progress:
        progress("Labelling")
        table, labels, margins = loaded.assess(_one_or_all(files), **_passed_on(context))
        progress("Writing")
        writer = loaded.writer(target, table, labels, margins, as_of)
        write_files({target: writer}, inputs, force=force)
    sizes = [int((labels == i).sum()) for i, _ in enumerate(loaded.names, 1)]
    facts = {"rows": len(labels), "k": len(sizes), "sizes": sizes, "names": loaded.names}
    revenue = table.revenue if isinstance(table, Customers) else None
    if json:
        money = {"revenue": revenue.summary()} if revenue else {}
        print_json({**facts, **money, "notes": table.notes})
        return
    print_lines([*other_notes(table.notes, revenue), ""])
    print_revenue(revenue)
    print_segments(facts)
    print_lines([f"Wrote {target}"])


@app.command(context_settings=_TAKES_LISTS)
def outliers(
    context: Context,
    file: opt.File,
    top: Annotated[int, Option(min=0, metavar="N", help="Rows to print.")] = 20,
    k: Annotated[
        int | None,
        Option("--k", "-k", metavar="N", help="Groups of ordinary rows.  [default: up to 8]"),
    ] = None,
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="FILE", help="Write every row, ranked.")
    ] = None,
    force: opt.Force = False,
    json: opt.Json = False,
    columns: opt.Columns = None,
    include: opt.Include = None,
    ignore: opt.Ignore = None,
    log: opt.Log = None,
    no_log: opt.NoLog = None,
    fill: opt.Fill = None,
    as_of: opt.AsOf = None,
    only: opt.Only = None,
    exclude: opt.Exclude = None,
    encoding: opt.Encoding = None,
    sheet: opt.Sheet = None,
    separator: opt.Separator = None,
    decimal: opt.Decimal = None,
    date_order: opt.DateOrder = None,
    time_zone: opt.TimeZone = None,
) -> None:
    """Rank unusual rows, naming the columns that make them so."""
    if out:
        check_targets([out], [file], force=force)
        check_table_name(out)
    with progress_bar(3) as progress:
        ranking = rank_outliers(file, progress=progress, **_passed_on(context))
        if out:
            progress("Writing")
            writer = table_writer(ranking.rows(), out, typed=lambda: ranking.rows(typed=True))
            write_files({out: writer}, [file], force=force)
    found, data = ranking.top(top), ranking.data
    if json:
        print_json({"rows": len(ranking.scores), "outliers": found, "notes": data.notes})
        return
    print_treatment(data.roles, data.notes)
    lines = [
        [row["row"], row["id"] or "", f"{row['score']:.2f}", _reasons_text(row)] for row in found
    ]
    print_table(["Row", "Id", "Score", "What is unusual"], lines)
    print_lines(["A score is the distance from similar rows, in standard deviations."])
    print_lines([f"Wrote {out}"] if out else [])


@app.command()
def quantize(
    image: Annotated[Path, Argument(metavar="IMAGE", help="Any image that Pillow reads.")],
    colors: Annotated[int, Option(min=1, max=256, metavar="N", help="Palette size.")] = 256,
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="PNG", help="File to write.  [default: NAME-N.png]"),
    ] = None,
    force: opt.Force = False,
    json: opt.Json = False,
) -> None:
    """Reduce an image to a palette PNG."""
    target = out or Path(f"{image.stem}-{colors}.png")
    if target.suffix.lower() != ".png":
        raise ValueError(f"the result is a PNG, so {target} should end in .png")
    check_targets([target], [image], force=force)
    with progress_bar(2) as progress:
        progress("Choosing colours")
        result = keenmeans.quantize(image, colors)
        progress("Writing")
        write_files({target: lambda draft: result.image.save(draft, "PNG")}, [image], force=force)
    width, height = result.image.size
    used = sum(n_pixels > 0 for n_pixels in result.image.histogram())
    before = image.stat().st_size if image.is_file() else None  # a pipe has no size
    after = target.stat().st_size
    lossless = math.isinf(result.psnr)
    if json:
        facts = {"width": width, "height": height, "colors": used}
        sizes = {"input_bytes": before, "output_bytes": after}
        print_json({**facts, **sizes, "psnr": None if lossless else result.psnr})
        return
    quality = "PSNR infinite (nothing lost)" if lossless else f"PSNR {result.psnr:.2f} dB"
    size, share = (f", {before:,} bytes", f" ({after / before:.0%})") if before else ("", "")
    print_lines(
        [
            f"{image}: {width} x {height} pixels{size}",
            f"{target}: {used} colours, {after:,} bytes{share}, {quality}",
        ]
    )


def _passed_on(context: Context) -> dict[str, Any]:
    """The options that were given, under the names that the Python functions use."""
    given = {
        name: value
        for name, value in context.params.items()
        if name not in _OWN_OPTIONS and value not in (None, (), [])
    }
    if context.args:
        lists = [name for name, value in given.items() if isinstance(value, list | tuple)]
        lists = [name for name in lists if name not in ("only", "exclude")]
        if not lists:
            context.fail(f"Unexpected argument {context.args[0]!r}: this command reads one file")
        if len(lists) > 1:
            context.fail(f"Unexpected argument {context.args[0]!r}: join columns with commas")
        given[lists[0]] = [*given[lists[0]], *context.args]
    return given | {"fill": opt.parse_fill(given["fill"])} if "fill" in given else given


def _stem(file: Path) -> str:
    return (Path(file.stem) if file.suffix.lower() in COMPRESSIONS else file).stem


def _one_or_all(files: list[Path]) -> Path | list[Path]:
    return files if len(files) > 1 else files[0]


def _segment_with(
    job: Callable[..., Segmentation],
    files: list[Path],
    out: Path | None,
    force: bool,
    json: bool,
    format: str,
    previous: Path | None,
) -> None:
    folder = out or Path(f"{_stem(files[0])}-segments")
    targets = [folder / name for name in result_files(format)]
    check_targets(targets, [*files, *([model_path(previous)] if previous else [])], force=force)
    with progress_bar(5) as progress:
        result = job(_one_or_all(files), progress=progress)
        progress("Writing")
        result.save(folder, format=format, force=force)
    if json:
        print_json(result.summary())
        return
    print_treatment(result.columns, other_notes(result.notes, result.revenue))
    print_revenue(result.revenue)
    print_lines([result.verdict, ""])
    print_segments(result.summary())
    print_moves(result.summary())
    print_lines(f"Wrote {target}" for target in targets)


def _reasons_text(row: dict[str, Any]) -> str:
    return "; ".join(reason["text"] for reason in row["reasons"])
