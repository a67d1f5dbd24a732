title: Head CT
summary: >-
  Non-contrast head CT, with questions on midline shift, subdural thickness, the modified Fisher
  grade, ASPECTS and a few more.
settings:
  viewing:
    windows: Brain 80/40, Stroke 40/35, Subdural 200/75, Bone 2800/600, Soft tissue 400/50
questions:
  acute_subdural_haematoma: &subdural
  - id: thickness
    name: Thickness
    kind: number
    unit: mm
    min: 0
    max: 60
    tolerance: 2
    definition: >-
      The greatest depth of the collection, at a right angle to the inner table, on a subdural
      window. If there are two collections, measure the thicker.
  subacute_subdural_haematoma: *subdural
  chronic_subdural_haematoma: *subdural
  acute_on_chronic_subdural_haematoma: *subdural
  acute_epidural_haematoma: *subdural
  acute_subarachnoid_haemorrhage:
  - id: pattern
    name: Pattern
    kind: choice
    definition: Where most of the blood lies.
    options:
    - {value: cisternal, name: Basal cisterns or fissures}
    - {value: convexity, name: Convexity sulci only}
  - id: modified_fisher
    name: Modified Fisher grade
    kind: grade
    depends_on: pattern
    if_answer: [cisternal]
    definition: >-
      Blood is thick where it completely fills at least one cistern or fissure. IVH is blood in the
      ventricles.
    options:
    - {value: 1, name: "1: thin, no IVH"}
    - {value: 2, name: "2: thin, with IVH"}
    - {value: 3, name: "3: thick, no IVH"}
    - {value: 4, name: "4: thick, with IVH"}
  acute_intraparenchymal_haematoma:
  - id: site
    name: Site
    kind: choice
    definition: Where the centre of the largest haematoma lies.
    options:
    - {value: lobar, name: Lobar}
    - {value: basal_ganglia, name: Basal ganglia or capsules}
    - {value: thalamus, name: Thalamus}
  acute_mca_infarct:
  - id: aspects
    name: ASPECTS
    kind: number
    min: 0
    max: 10
    tolerance: 1
    definition: >-
      Start from 10. Take one away for early ischaemic change in each of the caudate, the lentiform
      nucleus, the internal capsule, the insula and M1 to M6. Score the worse side.
  midline_shift:
  - id: shift
    name: Shift
    kind: number
    unit: mm
    min: 0
    max: 40
    tolerance: 2
    definition: >-
      From the septum pellucidum to the line between the front and back attachments of the falx, at
      the foramen of Monro.
  basal_cistern_effacement:
  - id: degree
    name: Degree
    kind: grade
    definition: Judge the cisterns around the midbrain.
    options:
    - {value: compressed, name: Compressed}
    - {value: absent, name: Absent}
