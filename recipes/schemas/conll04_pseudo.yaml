# Pseudo questions: the type's name, or the head, a description of the relation and the tail's type.
entities:
  Peop: {name: person, questions: ["person", "entity: person", "find person"]}
  Org: {name: organization, questions: ["organization", "entity: organization", "find organization"]}
  Loc: {name: location, questions: ["location", "entity: location", "find location"]}
  Other: {name: other, questions: ["other", "entity: other", "find other"]}
relations:
  Work_For:
    name: works for
    questions: ["{head}; works for; {tail_type}", "{head}; employer; {tail_type}", "{head}; on the staff of; {tail_type}"]
  Kill:
    name: killed
    questions: ["{head}; killed; {tail_type}", "{head}; murdered; {tail_type}", "{head}; victim; {tail_type}"]
  OrgBased_In:
    name: based in
    questions: ["{head}; based in; {tail_type}", "{head}; headquarters; {tail_type}", "{head}; operates from; {tail_type}"]
  Live_In:
    name: lives in
    questions: ["{head}; lives in; {tail_type}", "{head}; home; {tail_type}", "{head}; comes from; {tail_type}"]
  Located_In:
    name: located in
    questions: ["{head}; located in; {tail_type}", "{head}; lies in; {tail_type}", "{head}; part of; {tail_type}"]
