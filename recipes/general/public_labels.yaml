# Wordings for the labels of public data sets: those that hold from head to tail, then after "<" those that hold from
# tail to head. open/README.md says how each form reads.
semeval:
  Cause-Effect: causes/leads to/results in/effect/cause of/gives rise to < caused by/cause/due to/results from/effect of
  Component-Whole: component of/piece of/built into < component/has component/comprises
  Content-Container: contained in/stored in/container/kept inside < holds/contents/filled with/container of
  Entity-Destination: moved to/destination/put into/goes to < receives/destination of
  Entity-Origin: comes from/origin/derived from/source < origin of/source of
  Instrument-Agency: used by/user/tool of/operated by < uses/tool/works with
  Member-Collection: one of/in the group/collection < consists of/group of/made up of
  Product-Producer: made by/producer/created by/maker/product of < makes/product/creates/producer of
chemprot:
  INHIBITOR: inhibits/inhibitor of/blocks/suppresses < inhibited by/inhibitor/blocked by
  ACTIVATOR: activates/activator of/stimulates < activated by/activator
  AGONIST: agonist of/agonist at/activates the receptor < agonist
  ANTAGONIST: antagonist of/antagonizes/blocks < antagonist/antagonized by
  INDIRECT-DOWNREGULATOR: downregulates/decreases/lowers the level of/reduces < downregulated by/reduced by/downregulator
  INDIRECT-UPREGULATOR: upregulates/increases/raises the level of/induces < upregulated by/increased by/inducer
  SUBSTRATE: substrate of/metabolized by/converted by < substrate/metabolizes/acts on
  PRODUCT-OF: product of/synthesized by/produced by < synthesizes/product/produces
core:
  product_or_service_of: product or service of/product of/offered by/sold by < offers/product/sells
  acquired_by: acquired by/bought by/acquirer/buyer/taken over by < acquired/bought/took over/acquisition
  collaboration: collaborates with/collaboration/partner/works together with
  client_of: client of/customer of/buys from/supplier/vendor < customer/client/supplies/supplier of/serves
  shareholder_of: shareholder of/invested in/holds a stake in/investor in < shareholder/investor/backed by/funded by
  traded_on: traded on/listed on/stock exchange < lists
  competitor_of: competitor of/competitor/competes with/rival
  subsidiary_of: subsidiary of/owned by/parent company/unit of < subsidiary/owns/parent of
  merged_with: merged with/merger partner/combined with
  brand_of: brand of/trademark of/marketed by < brand/owns the brand
  regulated_by: regulated by/regulator/overseen by/supervised by < regulates/oversees/regulator of
bc5cdr:
  CID: causes/induces/side effect/adverse reaction/toxic effect/cause of < caused by/induced by/side effect of/cause
symmetric: [collaboration, competitor_of, merged_with]
# Names for BC5CDR's two types. Its chemicals are not all drugs, nor its diseases all side effects.
types:
  Chemical: [chemical, chemical compound, drug or chemical, substance]
  Disease: [disease, medical condition, disorder, disease or symptom]
