"""The `mrc-ere` command. It only parses: each command imports what it needs, so that --help is instant."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from mrc_ere.data_scripts import FORMATS
from mrc_ere.storage.outputs import use_utf8_stdout

from .formats import WRITERS
from .reporting import quiet_libraries, reporting_errors


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "mrc-ere", description="Turn text into entities and (head, relation, tail) triples."
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, home: str, summary: str) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(home=home, function=name)
        return subparser

    extract = command("extract", "extracting", "Extract one record for each input, in order.")
    extract.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="text, PDF, HTML, DOCX, Markdown, e-mail, JSON Lines, CSV, xlsx or parquet; a folder; - for stdin",
    )
    extract.add_argument("--text-column", default="text", metavar="NAME", help="the column or field with the text")
    extract.add_argument("--text", action="append", default=[], help="a text to read; may be repeated")
    extract.add_argument("--given-entities", action="store_true", help="relate only the entities in the input")
    extract.add_argument("--explain", action="store_true", help="add the questions behind each relation")
    extract.add_argument("--batch-size", type=_positive, metavar="N", help="the most inputs to read ahead")
    extract.add_argument("--restart", action="store_true", help="discard an unfinished run's progress")
    _add_encoding(extract)
    _add_model(extract)
    _add_output(extract)

    train = command("train", "", "Train a model on annotated text.")
    train.add_argument("--train_file", nargs="+", metavar="FILE", help="annotation files to train on")
    train.add_argument("--output_dir", metavar="FOLDER", help="where the model goes")
    train.add_argument("--validation_file", nargs="+", metavar="FILE", help="default: a tenth of the documents")
    train.add_argument("--dataset_name", metavar="NAME", help="a data set on the Hub, in place of files")
    train.add_argument("--model_name_or_path", metavar="MODEL", help="an encoder, or a checkpoint to continue from")
    train.add_argument("--schema", metavar="FILE", help="overrides the inferred schema")
    train.add_argument("--recipe", metavar="NAME", help="a bundled recipe or a YAML file of flags")
    train.add_argument("--help-all", action="store_true", help="list every flag, those of TrainingArguments too")

    evaluate = command("evaluate", "evaluating", "Predict on an annotation file and score the result.")
    evaluate.add_argument("file", metavar="FILE")
    evaluate.add_argument("--json", action="store_true", help="print JSON, with scores as fractions of 1")
    _add_model(evaluate)
    _add_input_format(evaluate)
    _add_encoding(evaluate)
    papers = evaluate.add_argument_group("for the papers")
    papers.add_argument("--gold-heads", action="store_true", help="ask about the annotated entities")
    papers.add_argument("--vote", choices=["probabilities", "tags", "best"], help="default: as in training")
    papers.add_argument("--tails", choices=["entities", "spans"], help="default: as in training")
    papers.add_argument("--wordings", type=_positive, metavar="N", help="ask only the first N wordings")
    papers.add_argument("--predictor-threshold", type=_fraction, metavar="T", help="0 asks every relation")

    score = command("score", "evaluating", "Score predictions against gold annotations, paired by position.")
    score.add_argument("gold", metavar="GOLD")
    score.add_argument("predicted", metavar="PREDICTED")
    score.add_argument("--schema", metavar="FILE", help="says which relations are symmetric")
    score.add_argument("--json", action="store_true", help="print JSON, with scores as fractions of 1")
    _add_input_format(score, "GOLD's format")
    _add_encoding(score)

    convert = command("convert", "converting", "Turn annotations or saved predictions into records or another format.")
    convert.add_argument("files", nargs="+", metavar="FILE", help="a file, a folder, or hf:OWNER/NAME:SPLIT")
    convert.add_argument("--threshold", type=_fraction, metavar="T", help="drop relations that score lower")
    _add_input_format(convert)
    _add_encoding(convert)
    _add_output(convert)

    query = command("query", "querying", "Ask the graph of saved records for facts, a path, or all about one name.")
    _add_graph(query)
    query.add_argument("--head", metavar="NAME", help="only facts with this head")
    query.add_argument("--relation", metavar="LABEL", help="only facts with this relation")
    query.add_argument("--tail", metavar="NAME", help="only facts with this tail")
    query.add_argument("--status", help="only facts that are current, former or planned")
    query.add_argument("--about", metavar="NAME", help="facts with this head or tail, as text with citations")
    query.add_argument("--path", nargs=2, metavar="NAME", help="the facts along a shortest way between two names")
    query.add_argument(
        "--format", choices=["table", "text", "csv", "jsonl"], help="default: by --output's extension, else table"
    )

    aliases = command("aliases", "querying", "Suggest names that may be one thing, as a file to edit for --aliases.")
    _add_graph(aliases)
    aliases.add_argument("--format", choices=["csv", "yaml"], help="default: by --output's extension, else csv")

    inspect = command("inspect", "converting", "Show counts, leaks between splits, and the schema with its questions.")
    inspect.add_argument("files", nargs="+", metavar="FILE", help="one for each split")
    inspect.add_argument("--schema", metavar="FILE", help="overrides the inferred schema")
    _add_input_format(inspect)
    _add_encoding(inspect)

    gather = command("gather", "run_summary", "Give the mean and deviation of several runs, by recipe.")
    gather.add_argument("runs", nargs="+", metavar="RUN", help="a training run's folder, or saved evaluate --json")
    gather.add_argument("--json", action="store_true", help="print JSON, with scores as fractions of 1")

    questions = command("questions", "questions", "Generate wordings for each relation, into a schema file.")
    questions.add_argument("files", nargs="*", metavar="FILE", help="annotations to infer the schema from")
    questions.add_argument("--schema", metavar="FILE", help="the schema to start from")
    questions.add_argument("--count", type=_positive, default=5, metavar="N", help="wordings for each (default: 5)")
    questions.add_argument(
        "--seeds", choices=["natural", "pseudo", "schema"], default="natural", help="what to reword (default: natural)"
    )
    questions.add_argument(
        "--generator",
        default="google/flan-t5-base",
        metavar="MODEL",
        help="sequence-to-sequence (default: %(default)s)",
    )
    questions.add_argument("--prompt", metavar="TEXT", help="the generator's input, with {question} for the seed")
    questions.add_argument("--seed", type=int, default=42, metavar="N", help="of the random draws")
    questions.add_argument("--output", "-o", metavar="PATH", help="write here in place of stdout")
    _add_input_format(questions)

    command("train-generator", "", "Train a question generator on pairs of paraphrases.")

    serve = command("serve", "serving", "Start the web page and the JSON API.")
    serve.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1, which only this machine can reach")
    serve.add_argument("--port", type=int, default=7860, help="default: 7860")
    _add_model(serve)

    export = command("export", "exporting", "Write a complete checkpoint, ready to upload.")
    export.add_argument("folder", metavar="FOLDER")
    export.add_argument("--model", help="a checkpoint's folder or Hub name (default: the bundled model)")
    export.add_argument("--example", action="append", metavar="TEXT", help="a text for the model card to show")
    export.add_argument("--space", action="store_true", help="also write the web page as a Space, to FOLDER-space")
    return parser


def _add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="a checkpoint's folder or Hub name (default: the bundled model)")
    parser.add_argument("--schema", metavar="FILE", help="a YAML or JSON file with the labels to extract")
    parser.add_argument(
        "--ask", action="append", default=[], metavar="[LABEL=]QUESTION", help="a relation, as a question about {head}"
    )
    parser.add_argument("--threshold", type=_fraction, metavar="T", help="the lowest score of a relation")
    parser.add_argument("--precision", choices=["auto", "fp32", "bf16", "fp16", "int8"], default="auto")
    parser.add_argument("--device", default="auto", help="cpu, cuda, cuda:1, mps and so on (default: the fastest)")
    parser.add_argument("--any-language", action="store_true", help="also read texts in other languages")
    parser.add_argument(
        "--no-resolve",
        dest="resolve",
        action="store_false",
        help='leave "she" or "the company" in a triple, in place of the name that it stands for',
    )


def _add_encoding(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--encoding",
        type=_encoding,
        default="utf-8",
        metavar="NAME",
        help="of the text files to read, such as cp1252 or utf-16 (default: utf-8)",
    )


def _add_graph(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="saved predictions or annotations; - for stdin")
    parser.add_argument("--threshold", type=_fraction, metavar="T", help="leave out relations that score lower")
    _add_input_format(parser)
    _add_encoding(parser)
    _add_destination(parser)


def _add_input_format(parser: argparse.ArgumentParser, subject: str = "the annotations' format") -> None:
    parser.add_argument(
        "--input-format", choices=FORMATS, metavar="F", help=f"{subject}, if the content misleads: %(choices)s"
    )


def _add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=WRITERS, help="default: by --output's extension, else jsonl")
    _add_destination(parser)


def _add_destination(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--aliases", metavar="FILE", help="names that are one node of the graph")
    parser.add_argument("--output", "-o", metavar="PATH", help="write here in place of stdout")


def _fraction(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError("expected a number from 0 to 1")
    return float(text)


def _positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("expected 1 or more")
    return int(text)


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise argparse.ArgumentTypeError(f"unknown encoding {name!r}; try utf-8, cp1252 or utf-16") from None
    return name


def main(argv: Sequence[str] | None = None) -> None:
    argv = list(sys.argv[1:] if argv is None else argv)
    use_utf8_stdout()
    with reporting_errors():
        if argv[:1] == ["train"] and not {"-h", "--help"} & set(argv):
            import_module("mrc_ere.train").main(["--help"] if "--help-all" in argv else argv[1:])
        elif argv[:1] == ["train-generator"]:
            quiet_libraries()
            import_module("mrc_ere.training.question_generator").main(argv[1:])
        else:
            options = build_parser().parse_args(argv)
            getattr(import_module(f"mrc_ere.apps.{options.home}"), options.function)(options)
