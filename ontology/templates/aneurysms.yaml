title: Aneurysms on CTA
summary: CT angiography of the head. Readers mark each aneurysm, with its artery, size and shape.
settings:
  viewing:
    windows: CTA 700/200, Wide CTA 1200/350, Brain 80/40, Bone 2800/600
  primary:
    preferred_words: >-
      brain, head, cran, cerebr, willis, cow, carotid, skull, schädel, schaedel, kopf, hirn, tête,
      tete
    avoided_words: bone, sharp, edge, lung, knochen, venous, delay, ctv
    contrast: with
tree:
  name: Aneurysms on CTA
  description: >-
    These definitions and criticalities are model-written, and need a neuroradiologist's review
    before use. Tick every finding that is more likely present than not; a normal study has no
    ticks. The side is the patient's.
  findings:
  - id: aneurysm
    name: Intracranial aneurysm
    definition: >-
      An untreated outpouching or focal widening of an artery inside the skull, seen in two planes.
      Not an infundibulum (a cone under 3 mm with a vessel leaving its tip), a vessel loop, or a
      vein.
    synonyms: [aneurysm, berry aneurysm, saccular aneurysm, fusiform aneurysm]
    criticality: 5
    questions:
    - id: aneurysms
      name: Aneurysms
      kind: lesions
      mark: point
      when: read
      definition: Mark the centre of each sac once.
      questions:
      - id: artery
        name: Artery
        kind: choice
        definition: The artery from which its neck arises.
        options:
        - {value: ica, name: Internal carotid}
        - {value: pcom, name: Posterior communicating}
        - {value: acom, name: Anterior communicating}
        - {value: aca, name: Anterior cerebral}
        - {value: mca, name: Middle cerebral}
        - {value: pca, name: Posterior cerebral}
        - {value: basilar, name: Basilar}
        - {value: vertebral, name: Vertebral}
        - {value: cerebellar, name: "SCA, AICA or PICA"}
      - id: size
        name: Size
        kind: number
        unit: mm
        min: 0.5
        max: 100
        tolerance: 2
        definition: The greatest diameter of the sac in any plane, with any thrombus.
      - id: shape
        name: Shape
        kind: choice
        definition: >-
          A saccular one has a neck, and is irregular if it has a bleb or more than one lobe. A
          fusiform one widens the whole circumference. A blister is a shallow, broad bulge away from
          any branch.
        options:
        - {value: saccular, name: "Saccular, smooth"}
        - {value: irregular, name: "Saccular, irregular"}
        - {value: fusiform, name: Fusiform}
        - {value: blister, name: Blister}
  - id: treated_aneurysm
    name: Treated aneurysm
    definition: A clip, coils, a flow diverter or a device within a sac, with or without a remnant.
    synonyms: [clip, coil, flow diverter]
    criticality: 3
  - id: infundibulum
    name: Infundibulum
    definition: >-
      A cone-shaped origin of a branch, under 3 mm wide, with the vessel leaving its tip. Not a
      rounded sac with a vessel at its neck (aneurysm).
    criticality: 1
  - id: subarachnoid_haemorrhage
    name: Subarachnoid haemorrhage
    definition: >-
      Material denser than CSF in the cisterns, fissures or sulci. Use a series without contrast
      where there is one.
    synonyms: [SAH, subarachnoid hemorrhage]
    criticality: 5
  - id: vasospasm
    name: Vasospasm
    definition: >-
      Smooth narrowing of one or more arteries after a haemorrhage. Not a segment that is small from
      birth, or a calcified stenosis.
    criticality: 4
  - id: arteriovenous_malformation
    name: Arteriovenous malformation
    definition: A tangle of vessels with enlarged feeding arteries and veins that fill early.
    synonyms: [AVM]
    criticality: 4
  - id: poor_opacification
    name: Poor opacification or motion
    definition: The arteries are too faint or too blurred for an aneurysm of 3 mm to be ruled out.
    synonyms: [non-diagnostic, poor bolus]
    criticality: 2
