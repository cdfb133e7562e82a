from typing import Any

import click

from mdl.cli import options


@click.command("predict", short_help="Label a table with a saved model.")
@click.argument("model_path", metavar="MODEL")
@click.argument("path", metavar="DATA")
@click.option("--length", metavar="L", type=int, help="Use the frontier's best program up to this length.")
@options.output("--out", "Write the CSV here, not to standard output.")
@options.primitives
@options.file_format
@options.as_json
def command(
    model_path: str,
    path: str,
    length: int | None,
    out: str | None,
    primitives: Any,
    as_json: bool,
    **given: Any,
) -> None:
    """Print, as CSV, a label for each row of DATA. Columns are matched by name, and others are ignored."""
    from mdl.cli.console import show_json
    from mdl.cli.data import check_apart, types_and_levels
    from mdl.model_files import load
    from mdl.reading import read_features
    from mdl.writing import as_csv, write_file

    check_apart([model_path, path], [out])
    model = load(model_path, primitives or ())
    X = read_features(path, *types_and_levels(model.schema_), **given)
    labels = model.predict(X, length).tolist()
    if out:
        write_file(out, as_csv({model.schema_.target: labels}))
    if as_json:
        show_json({"target": model.schema_.target, "predictions": labels, "lines": X.index.tolist()})
    elif not out:
        click.echo(as_csv({model.schema_.target: labels}), nl=False)
