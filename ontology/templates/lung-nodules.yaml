title: Lung nodules
summary: Chest CT. Readers measure each nodule, and rate it on the nine attributes of LIDC-IDRI.
settings:
  viewing:
    windows: Lung 1500/-600, Mediastinum 350/50, Bone 1800/400
  primary:
    preferred_words: chest, thora, lung, pulm, poumon, ldct
    avoided_words: bone, knochen, expir, prone
    contrast: either
    kernel: sharp
    length_mm: 250
tree:
  name: Lung nodules
  description: >-
    These definitions and criticalities are model-written, and need a thoracic radiologist's review
    before use. The three kinds of finding, and a nodule's attributes with their numbering, follow
    LIDC-IDRI (Armato et al. 2011). Tick every finding that is more likely present than not; a normal
    study has no ticks.
  findings:
  - id: nodule
    name: Nodule of 3 mm or more
    definition: >-
      A roughly round opacity in the lung, solid or not, whose greatest diameter is 3 to 30 mm. Not a
      vessel seen end on, a scar, or a mass above 30 mm.
    synonyms: [nodule, pulmonary nodule, lung nodule, ground-glass nodule, GGN, SPN]
    criticality: 4
    questions:
    - id: nodules
      name: Nodules
      kind: lesions
      mark: diameter
      when: read
      definition: Draw each nodule's longest diameter, on the axial slice where it is largest.
      questions:
      - id: subtlety
        name: Subtlety
        kind: grade
        definition: How hard it is to find.
        options:
        - {value: 1, name: Extremely subtle}
        - {value: 2, name: Moderately subtle}
        - {value: 3, name: Fairly subtle}
        - {value: 4, name: Moderately obvious}
        - {value: 5, name: Obvious}
      - id: internal_structure
        name: Internal structure
        kind: choice
        definition: What it is mostly made of.
        options:
        - {value: 1, name: Soft tissue}
        - {value: 2, name: Fluid}
        - {value: 3, name: Fat}
        - {value: 4, name: Air}
      - id: calcification
        name: Calcification
        kind: choice
        definition: The pattern of any calcium, on a mediastinal or bone window.
        options:
        - {value: 1, name: Popcorn}
        - {value: 2, name: Laminated}
        - {value: 3, name: Solid}
        - {value: 4, name: Non-central}
        - {value: 5, name: Central}
        - {value: 6, name: Absent}
      - id: sphericity
        name: Sphericity
        kind: grade
        definition: How round it is in three dimensions.
        options:
        - {value: 1, name: Linear}
        - {value: 2, name: Linear to ovoid}
        - {value: 3, name: Ovoid}
        - {value: 4, name: Ovoid to round}
        - {value: 5, name: Round}
      - id: margin
        name: Margin
        kind: grade
        definition: How well its edge is defined.
        options:
        - {value: 1, name: Poorly defined}
        - {value: 2, name: Rather poor}
        - {value: 3, name: Medium}
        - {value: 4, name: Nearly sharp}
        - {value: 5, name: Sharp}
      - id: lobulation
        name: Lobulation
        kind: grade
        definition: How far its outline bulges into lobes.
        options: &extent
        - {value: 1, name: None}
        - {value: 2, name: Slight}
        - {value: 3, name: Medium}
        - {value: 4, name: Nearly marked}
        - {value: 5, name: Marked}
      - id: spiculation
        name: Spiculation
        kind: grade
        definition: How far strands reach from its edge into the lung.
        options: *extent
      - id: texture
        name: Texture
        kind: grade
        definition: How solid it is, on a lung window.
        options:
        - {value: 1, name: Ground glass}
        - {value: 2, name: Mostly ground glass}
        - {value: 3, name: Part solid}
        - {value: 4, name: Mostly solid}
        - {value: 5, name: Solid}
      - id: malignancy
        name: Malignancy
        kind: grade
        definition: How likely it is to be a cancer, in a smoker of 60.
        options:
        - {value: 1, name: Highly unlikely}
        - {value: 2, name: Moderately unlikely}
        - {value: 3, name: Indeterminate}
        - {value: 4, name: Moderately suspicious}
        - {value: 5, name: Highly suspicious}
  - id: small_nodule
    name: Nodule under 3 mm
    definition: A nodule whose greatest diameter is under 3 mm, and which is not clearly benign.
    synonyms: [micronodule]
    criticality: 2
  - id: other_lesion
    name: Other lesion of 3 mm or more
    definition: >-
      An opacity in the lung that is not a nodule, such as an apical scar, consolidation or a mass
      above 30 mm.
    synonyms: [non-nodule, mass, scar]
    criticality: 3
