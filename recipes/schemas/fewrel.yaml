# The relations of FewRel's val_wiki.json, worded and typed from their descriptions, for a model that never saw them.
entities: [person, organization, location, nationality, role, date, other]
relations:
  P177: {head: location, tail: location, questions: "What does the bridge or tunnel {head} cross?"}
  P364: {head: other, tail: [nationality, other, null], questions: "In which language was the film or show {head} made?"}
  P2094: {head: person, tail: [role, other, null], questions: "In which weight class does {head} compete?"}
  P361: {head: [location, organization, other], tail: [location, organization, other], questions: "What is {head} a part of?"}
  P641: {head: [person, organization, other], tail: [other, null], questions: "Which sport does {head} take part in?"}
  P59: {head: [other, location], tail: [other, location, null], questions: "In which constellation is {head}?"}
  P413: {head: person, tail: [role, null], questions: "In which position does {head} play on a team?"}
  P206: {head: location, tail: location, questions: "Which sea, lake or river is {head} in or next to?"}
  P412: {head: person, tail: [role, null], questions: "Which voice type does the singer {head} have?"}
  P155: {head: [other, date], tail: [other, date], questions: "What came just before {head}?"}
  P26: {head: person, tail: person, questions: "Who is the husband or wife of {head}?"}
  P410: {head: person, tail: [role, null], questions: "Which military rank does {head} hold?"}
  P25: {head: person, tail: person, questions: "Who is the mother of {head}?"}
  P463: {head: [person, organization, location], tail: organization, questions: "Which group is {head} a member of?"}
  P40: {head: person, tail: person, questions: "Who is the son or daughter of {head}?"}
  P921: {head: other, tail: [person, organization, location, other, null], questions: "What is the work {head} about?"}
