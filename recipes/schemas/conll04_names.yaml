# CoNLL04's labels by name and type alone, for a model that was not trained on it.
entities: [Peop, Org, Loc, Other]
relations:
  Work_For: {name: works for, head: Peop, tail: Org}
  Kill: {name: killed, head: Peop, tail: Peop}
  OrgBased_In: {name: based in, head: Org, tail: Loc}
  Live_In: {name: lives in, head: Peop, tail: Loc}
  Located_In: {name: located in, head: Loc, tail: Loc}
