"""`mrc-ere questions`."""

from argparse import Namespace

from mrc_ere.data_scripts import Omissions, infer_schema, read_annotations
from mrc_ere.records_mrc_ere import InputError
from mrc_ere.schema_mrc_ere import MAX_WORDINGS, Schema
from mrc_ere.storage.outputs import Output

from .formats import choose_format
from .reporting import quiet_libraries, report_omissions
from .sources import annotation_files


def questions(options: Namespace) -> None:
    if options.count > MAX_WORDINGS:
        raise InputError(
            f"--count is {options.count}, and a schema holds at most {MAX_WORDINGS} wordings of a question"
        )
    choose_format(options.output, None, {".yaml": ["yaml"], ".yml": ["yaml"]})
    output = Output(options.output)
    output.refuse_inputs([options.schema, *annotation_files(options.files)])
    if options.files:
        omissions = Omissions()
        records = read_annotations(*options.files, format=options.input_format, omissions=omissions)
        report_omissions(omissions)
        schema = infer_schema(records, options.schema)
    elif options.schema:
        schema = Schema.parse(options.schema)
    else:
        raise InputError("nothing to ask about. Give --schema, or annotation files to infer one from.")
    if not schema.relations:
        raise InputError("the schema has no relation to write questions for")

    from transformers import set_seed

    from mrc_ere.training.wordings import Paraphraser, generate_wordings

    quiet_libraries()
    paraphrase = Paraphraser(options.generator, options.prompt)
    set_seed(options.seed)
    schema = generate_wordings(schema, paraphrase, options.count, options.seeds)
    with output.text() as file:
        file.write("# The relations' questions were generated. Read them, and edit any that ask for something else.\n")
        file.write(schema.to_yaml())
