from ontology import parse_yaml

CHEST = parse_yaml("""
name: Chest
description: "Two lines,\\n=and a comma"
findings:
- id: lung
  name: Lung
  children:
  - {id: nodule, name: Nodule, definition: A round opacity over 3 mm., side: yes, criticality: 4}
  - {id: mass, name: Mass, definition: '-ve for fat; "solid"', synonyms: [tumour, "007"], mask: yes}
  - {id: bulla, name: Bulla, codes: ["LOCAL:1"]}
- id: pleura
  name: Pleura
  children:
  - {id: effusion, name: Effusion, definition: Pleural fluid.}
  - {id: plaque, name: Plaque}
""")
