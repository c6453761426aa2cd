# CoNLL04 without Work_For, with UMT's type names and written wordings.
entities:
  Peop: {name: person, questions: [person]}
  Org: {name: organization, questions: [organization]}
  Loc: {name: location, questions: [location]}
  Other: {name: other, questions: [other]}
relations:
  Kill:
    name: killing
    head: [Peop]
    tail: [Peop]
    questions: ["Which {tail_type} did {head} kill?", "What {tail_type} was murdered by {head}?", "Find the {tail_type} who is a victim of {head}."]
  OrgBased_In:
    name: based in
    head: [Org]
    tail: [Loc]
    questions: ["In which {tail_type} is {head} based?", "What {tail_type} has the headquarters of {head}?", "Find the {tail_type} that {head} operates from."]
  Live_In:
    name: living in
    head: [Peop]
    tail: [Loc]
    questions: ["In which {tail_type} does {head} live?", "What {tail_type} is home to {head}?", "Find the {tail_type} that {head} comes from."]
  Located_In:
    name: located in
    head: [Loc]
    tail: [Loc]
    questions: ["In which {tail_type} does {head} lie?", "What {tail_type} contains {head}?", "Find the {tail_type} that {head} is part of."]
