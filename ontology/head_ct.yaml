name: Head CT
description: Model-written; needs a neuroradiologist's review before use.
findings:
- id: intracranial_haemorrhage
  name: Intracranial haemorrhage
  definition: Blood outside vessels and inside the skull.
  synonyms:
  - ICH
  criticality: 5
  children:
  - id: subdural_haematoma
    name: Subdural haematoma
    definition: Blood between dura and arachnoid.
    synonyms:
    - SDH
    criticality: 5
    children:
    - id: acute_subdural_haematoma
      name: Acute subdural haematoma
      definition: A hyperdense crescent that crosses sutures.
      criticality: 5
      side: true
      mask: true
    - id: chronic_subdural_haematoma
      name: Chronic subdural haematoma
      definition: A hypodense crescent, denser than CSF.
      criticality: 4
      side: true
      mask: true
  - id: acute_epidural_haematoma
    name: Acute epidural haematoma
    definition: A hyperdense lens bounded by sutures.
    criticality: 5
    side: true
    mask: true
  - id: acute_intraparenchymal_haematoma
    name: Acute intraparenchymal haematoma
    definition: A hyperdense clot within the brain.
    criticality: 5
    side: true
    mask: true
  - id: acute_subarachnoid_haemorrhage
    name: Acute subarachnoid haemorrhage
    definition: Hyperdense blood in sulci or cisterns.
    criticality: 5
    side: true
    mask: true
  - id: intraventricular_haemorrhage
    name: Intraventricular haemorrhage
    definition: Blood within a ventricle.
    synonyms:
    - IVH
    criticality: 5
    side: true
    mask: true
- id: infarct
  name: Infarct
  definition: Tissue killed by loss of its blood supply.
  criticality: 5
  children:
  - id: acute_mca_infarct
    name: Acute MCA infarct
    definition: Swollen, hypodense tissue in the middle cerebral territory.
    criticality: 5
    side: true
    mask: true
  - id: chronic_mca_infarct
    name: Chronic MCA infarct
    definition: Volume loss near CSF density in the middle cerebral territory.
    criticality: 2
    side: true
    mask: true
- id: skull_fracture
  name: Skull fracture
  definition: A break in the vault or base.
  criticality: 4
  children:
  - id: linear_skull_fracture
    name: Linear skull fracture
    definition: A sharp lucent line through the vault.
    criticality: 4
    side: true
    mask: true
- id: mass_effect
  name: Mass effect and herniation
  definition: Displacement or compression of the brain.
  criticality: 5
  children:
  - id: midline_shift
    name: Midline shift
    definition: The septum pellucidum lies 2 mm or more off the midline.
    criticality: 5
    side: true
- id: atrophy
  name: Atrophy
  definition: Loss of brain volume.
  criticality: 2
  children:
  - id: cerebral_atrophy
    name: Cerebral atrophy
    definition: Widened sulci and ventricles, in proportion.
    criticality: 1
