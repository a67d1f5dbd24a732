name: Non-contrast head CT
description: >-
  These definitions, thresholds and criticalities are model-written, and need a neuroradiologist's
  review before use. Tick every finding that is more likely present than not; a normal study has no
  ticks. The side is the patient's. Codes are from RadLex (RSNA) and SNOMED CT.
findings:
- id: intracranial_haemorrhage
  name: Intracranial haemorrhage
  definition: >-
    Blood outside the vessels and inside the skull, of any age. Tick each compartment that holds
    blood.
  synonyms: [ICH, intracranial bleed, intracranial hemorrhage]
  criticality: 5
  codes: [SCT:1386000]
  children:
  - id: subdural_haematoma
    name: Subdural haematoma
    definition: >-
      Blood between dura and arachnoid. It crosses sutures, follows the falx and tentorium, and
      stays out of the sulci.
    synonyms: [SDH, subdural haemorrhage, subdural hematoma]
    criticality: 5
    codes: [RADLEX:RID4706]
    children:
    - id: acute_subdural_haematoma
      name: Acute subdural haematoma
      definition: >-
        A crescent over the convexity, or a sheet along the falx or tentorium, that is mostly denser
        than cortex (about 50 to 80 HU). Check on a subdural window. Not a lens that stops at
        sutures (epidural), a thin symmetrical dense falx, or fresh blood within an older collection
        (acute-on-chronic).
      synonyms: [acute SDH, ASDH, acute subdural haemorrhage, acute subdural hematoma]
      criticality: 5
      side: true
      mask: true
    - id: subacute_subdural_haematoma
      name: Subacute subdural haematoma
      definition: >-
        A subdural collection close to cortex in density (about 25 to 45 HU). Sulci fail to reach
        the inner table and the grey-white junction is pushed inward. Not swollen cortex, or a
        collection with a clearly hyperdense part.
      synonyms: [subacute SDH, isodense subdural, subacute subdural hematoma]
      criticality: 5
      side: true
      mask: true
    - id: chronic_subdural_haematoma
      name: Chronic subdural haematoma
      definition: >-
        A subdural crescent darker than cortex but denser than ventricular CSF, with or without
        membranes. It displaces cortical veins toward the brain. Not a collection that matches CSF
        (hygroma), or wide spaces that veins cross (atrophy).
      synonyms: [chronic SDH, CSDH, chronic subdural hematoma]
      criticality: 4
      side: true
      mask: true
    - id: acute_on_chronic_subdural_haematoma
      name: Acute-on-chronic subdural haematoma
      definition: >-
        A hypodense subdural collection that holds hyperdense clot, in layers, in locules or as a
        dependent level. Not thin dense membranes alone, or a mostly hyperdense clot with a swirl of
        unclotted blood (acute).
      synonyms: [acute on chronic SDH, mixed-density subdural, acute-on-chronic subdural hematoma]
      criticality: 5
      side: true
      mask: true
  - id: epidural_haematoma
    name: Epidural haematoma
    definition: >-
      Blood between the inner table and the dura, usually beneath a fracture.
    synonyms: [EDH, extradural haematoma, epidural haemorrhage, epidural hematoma]
    criticality: 5
    codes: [RADLEX:RID4708]
    children:
    - id: acute_epidural_haematoma
      name: Acute epidural haematoma
      definition: >-
        A hyperdense biconvex collection against the inner table. It usually stops at sutures but
        can cross the midline or the tentorium. It may hold a darker swirl. Not a crescent that
        crosses sutures (subdural), a meningioma, or a thin layer beneath a bone flap (postoperative
        collection).
      synonyms: [acute EDH, acute extradural haematoma, acute epidural hematoma]
      criticality: 5
      side: true
      mask: true
    - id: subacute_or_chronic_epidural_haematoma
      name: Subacute or chronic epidural haematoma
      definition: >-
        A biconvex collection against the inner table, as dense as cortex or darker, often edged by
        a dense line of displaced dura. Not a collection beside an infected sinus or mastoid
        (empyema), or one beneath a bone flap.
      synonyms: [chronic EDH, subacute or chronic epidural hematoma]
      criticality: 4
      side: true
      mask: true
  - id: subarachnoid_haemorrhage
    name: Subarachnoid haemorrhage
    definition: >-
      Blood in the CSF of the sulci, fissures or cisterns.
    synonyms: [SAH, subarachnoid hemorrhage]
    criticality: 5
    codes: [RADLEX:RID4710]
    children:
    - id: acute_subarachnoid_haemorrhage
      name: Acute subarachnoid haemorrhage
      definition: >-
        Material denser than CSF and cortex that fills or outlines sulci, fissures or cisterns, from
        any cause. Look in the interpeduncular fossa and the Sylvian fissures. Not vessels that look
        dense against swollen brain, blood layered on the tentorium (subdural), or blood confined to
        the perimesencephalic pattern.
      synonyms: [acute SAH, traumatic SAH, aneurysmal SAH, convexity SAH,
        acute subarachnoid hemorrhage, tSAH, aSAH, sulcal blood]
      criticality: 5
      side: true
      mask: true
    - id: perimesencephalic_subarachnoid_haemorrhage
      name: Perimesencephalic subarachnoid haemorrhage
      definition: >-
        Without trauma, blood centred just in front of the midbrain or pons, reaching no further
        than the basal part of the Sylvian and interhemispheric fissures. Not blood that reaches the
        lateral Sylvian fissures, or comes with frank ventricular clot (acute subarachnoid
        haemorrhage).
      synonyms: [perimesencephalic SAH, PMSAH, perimesencephalic subarachnoid hemorrhage]
      criticality: 5
      mask: true
    - id: subacute_subarachnoid_haemorrhage
      name: Subacute subarachnoid haemorrhage
      definition: >-
        Cisterns or sulci of normal size whose CSF is replaced by material about as dense as cortex,
        in a patient with a recent bleed or sudden headache. Not sulci closed by swelling, or blood
        still denser than cortex (acute).
      synonyms: [subacute SAH, isodense SAH, subacute subarachnoid hemorrhage]
      criticality: 5
      side: true
      mask: true
  - id: intraparenchymal_haemorrhage
    name: Intraparenchymal haemorrhage
    definition: >-
      Blood within the cerebrum, brainstem or cerebellum.
    synonyms: [IPH, intracerebral haemorrhage, parenchymal haematoma, intraparenchymal hemorrhage]
    criticality: 5
    children:
    - id: acute_intraparenchymal_haematoma
      name: Acute intraparenchymal haematoma
      definition: >-
        A defined clot of about 50 to 80 HU in the cerebral lobes or deep grey nuclei, usually with
        a thin dark rim. Not calcification (over 100 HU, with no oedema), a contusion, bleeding into
        an infarct or tumour, or a clot below the tentorium.
      synonyms: [acute IPH, lobar haemorrhage, basal ganglia haemorrhage, hypertensive haemorrhage,
        acute intraparenchymal hematoma, acute ICH, thalamic haemorrhage, putaminal haemorrhage,
        haemorrhagic stroke]
      criticality: 5
      side: true
      mask: true
    - id: acute_brainstem_haemorrhage
      name: Acute brainstem haemorrhage
      definition: >-
        A hyperdense clot centred in the midbrain, pons or medulla, seen on more than one slice or
        plane. Not a streak between the petrous bones, or a stable speckled lesion without oedema
        (cavernous malformation).
      synonyms: [pontine haemorrhage, Duret haemorrhage, acute brainstem hemorrhage]
      criticality: 5
      side: true
      mask: true
    - id: acute_cerebellar_haemorrhage
      name: Acute cerebellar haemorrhage
      definition: >-
        A hyperdense clot centred in a cerebellar hemisphere or the vermis. Judge the fourth
        ventricle separately. Not symmetrical dentate calcification, the normal flocculus, or blood
        on the tentorium.
      synonyms: [cerebellar haematoma, acute cerebellar hemorrhage]
      criticality: 5
      side: true
      mask: true
    - id: subacute_intraparenchymal_haematoma
      name: Subacute intraparenchymal haematoma
      definition: >-
        A clot anywhere in the brain that is fading from its edge, leaving an isodense or faintly
        dense centre within a wide dark rim. Not a sharply edged hyperdense clot (acute), or a
        cavity with volume loss (encephalomalacia).
      synonyms: [subacute IPH, resolving haematoma, subacute intraparenchymal hematoma]
      criticality: 4
      side: true
      mask: true
    - id: haemorrhagic_contusion
      name: Haemorrhagic contusion
      definition: >-
        After trauma, patchy blood mixed with low density in cortex that lies against bone, most
        often the inferior frontal and anterior temporal lobes. Not partial volume with the skull
        base, blood only within sulci, or a bruise with no visible blood.
      synonyms: [cerebral contusion, contrecoup injury, hemorrhagic contusion]
      criticality: 5
      side: true
      mask: true
    - id: diffuse_axonal_injury
      name: Diffuse axonal injury
      definition: >-
        After trauma, one or more dense foci, each under about 15 mm, at the grey-white junction or
        in the corpus callosum or dorsal brainstem. Not surface contusion, or calcified specks
        without oedema.
      synonyms: [DAI, shear injury, traumatic microhaemorrhage]
      criticality: 5
      mask: true
      codes: [RADLEX:RID4644]
    - id: haemorrhagic_transformation_of_an_infarct
      name: Haemorrhagic transformation of an infarct
      definition: >-
        Speckled, gyral or confluent blood inside a recent infarct. Tick the infarct too. Not
        islands of spared cortex of normal density, old gyral calcification, or contrast staining
        just after thrombectomy.
      synonyms: [haemorrhagic infarct, petechial haemorrhage,
        hemorrhagic transformation of an infarct, haemorrhagic conversion]
      criticality: 5
      side: true
      mask: true
    - id: haemorrhage_into_a_tumour
      name: Haemorrhage into a tumour
      definition: >-
        Clot or a blood level within a mass, with a soft-tissue part or more oedema than a fresh
        clot would cause. Tick the mass too. Not a uniformly dense cellular tumour, or tumour
        calcification.
      synonyms: [haemorrhagic metastasis, intratumoral haemorrhage, hemorrhage into a tumor]
      criticality: 5
      side: true
      mask: true
    - id: catheter_tract_haemorrhage
      name: Catheter tract haemorrhage
      definition: >-
        Blood that follows the path of a present or removed catheter, electrode or biopsy needle.
        Not bloom round the device itself, or a clot away from the tract.
      synonyms: [EVD tract haemorrhage, catheter tract hemorrhage]
      criticality: 3
      side: true
      mask: true
  - id: intraventricular_haemorrhage
    name: Intraventricular haemorrhage
    definition: >-
      Blood in any ventricle, as a cast, an adherent clot or a dependent level. Look at the tips of
      the occipital horns. Not calcified choroid plexus, a colloid cyst, or layered debris no denser
      than brain.
    synonyms: [IVH, haemocephalus, intraventricular hemorrhage]
    criticality: 5
    side: true
    mask: true
- id: infarct
  name: Infarct
  definition: >-
    Brain that has died from loss of its blood supply. Tick each territory involved.
  synonyms: [ischaemic stroke, infarction]
  criticality: 5
  codes: [RADLEX:RID5172]
  children:
  - id: acute_infarct
    name: Acute infarct
    definition: >-
      An acute or subacute infarct, up to about three weeks old: low density or lost grey-white
      contrast, with normal or increased volume.
    synonyms: [recent infarct, subacute infarct]
    criticality: 5
    children:
    - id: acute_mca_infarct
      name: Acute MCA infarct
      definition: >-
        Lost grey-white contrast or low density, with no volume loss, in the insula or the lateral
        frontal, parietal or temporal lobe, with or without the lentiform nucleus. Use a stroke
        window. Includes subacute. Not oedema that spares cortex (vasogenic), or a near-CSF defect
        with volume loss (chronic).
      synonyms: [acute middle cerebral artery infarct, insular ribbon sign, MCA stroke,
        loss of grey-white differentiation, loss of gray-white differentiation,
        early ischaemic change]
      criticality: 5
      side: true
      mask: true
    - id: acute_aca_infarct
      name: Acute ACA infarct
      definition: >-
        Low density of cortex and white matter, with no volume loss, in a strip beside the falx in
        the medial frontal or parietal lobe. Includes subacute. Not an inferior frontal contusion,
        or a strip further from the midline between two territories (watershed).
      synonyms: [acute anterior cerebral artery infarct]
      criticality: 5
      side: true
      mask: true
    - id: acute_pca_infarct
      name: Acute PCA infarct
      definition: >-
        Low density of cortex and white matter, with no volume loss, in the medial occipital or
        inferomedial temporal lobe, with or without the thalamus. Includes subacute. Not bilateral
        subcortical oedema that spares calcarine cortex (PRES), or partial volume with the
        tentorium.
      synonyms: [acute posterior cerebral artery infarct, acute occipital infarct]
      criticality: 5
      side: true
      mask: true
    - id: acute_watershed_infarct
      name: Acute watershed infarct
      definition: >-
        Ill-defined low density with no volume loss, as wedges between two arterial territories or
        as a front-to-back chain in the centrum semiovale. Includes subacute. Not symmetrical patchy
        small vessel disease, or an infarct within one territory.
      synonyms: [acute border zone infarct]
      criticality: 5
      side: true
      mask: true
    - id: acute_striatocapsular_infarct
      name: Acute striatocapsular infarct
      definition: >-
        A blurred or dark caudate, putamen and intervening capsule, over 20 mm long, with the cortex
        spared. Includes subacute. Not a smaller lesion (lacunar), one with cortical involvement
        (MCA), or symmetrical change.
      synonyms: [acute basal ganglia infarct]
      criticality: 5
      side: true
      mask: true
    - id: acute_lacunar_infarct
      name: Acute lacunar infarct
      definition: >-
        An ill-defined focus up to 20 mm, darker than brain but denser than CSF, in the deep grey
        nuclei, internal capsule or corona radiata, that is new or fits the symptoms. Not a sharp
        CSF-density cavity (chronic), a perivascular space, or a brainstem lesion.
      synonyms: [recent small subcortical infarct, acute thalamic infarct]
      criticality: 4
      side: true
      mask: true
    - id: acute_brainstem_infarct
      name: Acute brainstem infarct
      definition: >-
        Ill-defined low density in the midbrain, pons or medulla, often stopping at the midline,
        confirmed in a second plane. Includes subacute. Not the dark band between the petrous bones,
        or a symmetrical central pontine lesion.
      synonyms: [acute pontine infarct, lateral medullary infarct]
      criticality: 5
      side: true
      mask: true
    - id: acute_cerebellar_infarct
      name: Acute cerebellar infarct
      definition: >-
        A wedge of low density that reaches the cerebellar surface in an arterial territory, with
        normal or effaced folia. Includes subacute. Not a streak from the occipital bone, oedema
        round a mass, or a sharp cleft with volume loss.
      synonyms: [acute PICA infarct, acute AICA infarct, acute SCA infarct]
      criticality: 5
      side: true
      mask: true
    - id: venous_infarct
      name: Venous infarct
      definition: >-
        Swollen low-density brain, often with patchy blood, that fits a vein rather than an artery:
        parasagittal, posterior temporal or both thalami. Tick any dense sinus too. Not a lesion
        confined to an arterial territory, or a contusion.
      synonyms: [venous oedema]
      criticality: 5
      side: true
      mask: true
  - id: chronic_infarct
    name: Chronic infarct
    definition: >-
      An infarct that has healed to a sharp defect of near-CSF density, with volume loss.
    synonyms: [old infarct, established infarct]
    criticality: 2
    children:
    - id: chronic_mca_infarct
      name: Chronic MCA infarct
      definition: >-
        A sharp near-CSF defect of the insula or the lateral frontal, parietal or temporal cortex,
        with wider sulci or a larger ventricle beside it. Not swollen low-density brain (acute), a
        resection cavity, or loss at the frontal and temporal poles after trauma.
      synonyms: [old MCA infarct, chronic middle cerebral artery infarct]
      criticality: 2
      side: true
      mask: true
    - id: chronic_aca_infarct
      name: Chronic ACA infarct
      definition: >-
        A sharp near-CSF defect with volume loss in the medial frontal or parietal lobe, beside the
        falx. Not orbitofrontal loss after trauma, or an old catheter tract.
      synonyms: [old ACA infarct, chronic anterior cerebral artery infarct]
      criticality: 2
      side: true
      mask: true
    - id: chronic_pca_infarct
      name: Chronic PCA infarct
      definition: >-
        A sharp near-CSF defect in the medial occipital or inferomedial temporal lobe, often with a
        larger occipital horn. Not an asymmetric occipital horn under intact cortex, or a wide
        calcarine sulcus.
      synonyms: [old PCA infarct, chronic posterior cerebral artery infarct, old occipital infarct]
      criticality: 2
      side: true
      mask: true
    - id: chronic_watershed_infarct
      name: Chronic watershed infarct
      definition: >-
        Sharp defects with volume loss between two arterial territories, or a front-to-back chain of
        cavities in the centrum semiovale. Not confluent small vessel disease without cavities, or a
        single lacune.
      synonyms: [old border zone infarct]
      criticality: 2
      side: true
      mask: true
    - id: chronic_striatocapsular_infarct
      name: Chronic striatocapsular infarct
      definition: >-
        A comma-shaped cavity over 15 mm in the caudate, putamen and capsule, with a larger frontal
        horn and intact cortex. Not a lacune, or a slit in the external capsule left by a haematoma
        (other encephalomalacia).
      synonyms: [old basal ganglia infarct]
      criticality: 2
      side: true
      mask: true
    - id: chronic_lacunar_infarct
      name: Chronic lacunar infarct
      definition: >-
        A sharp round or oval near-CSF cavity of 3 to 15 mm in the deep grey nuclei, internal
        capsule or deep white matter. Not a smooth space beneath the putamen at the anterior
        commissure (perivascular), or a brainstem cavity.
      synonyms: [lacune, old lacunar infarct, old thalamic infarct]
      criticality: 2
      side: true
      mask: true
    - id: chronic_brainstem_infarct
      name: Chronic brainstem infarct
      definition: >-
        A sharp near-CSF cavity in the midbrain, pons or medulla, seen in two planes. Not beam
        hardening, or shrinkage of one peduncle below an old hemispheric lesion (Wallerian).
      synonyms: [old pontine infarct]
      criticality: 2
      side: true
      mask: true
    - id: chronic_cerebellar_infarct
      name: Chronic cerebellar infarct
      definition: >-
        A sharp wedge or cleft of near-CSF density that cuts across the cerebellar folia, with
        volume loss. Not a normal fissure, evenly widened folia (atrophy), or an arachnoid cyst.
      synonyms: [old PICA infarct, old cerebellar infarct]
      criticality: 2
      side: true
      mask: true
  - id: infarct_of_uncertain_age
    name: Infarct of uncertain age
    definition: >-
      A lesion with the shape and site of an infarct, denser than CSF, with neither swelling nor
      volume loss, and nothing to date it. Not an infarct that comparison imaging or its appearance
      can date, or diffuse small vessel disease.
    synonyms: [age-indeterminate infarct]
    criticality: 4
    side: true
    mask: true
- id: oedema_and_diffuse_brain_injury
  name: Oedema and diffuse brain injury
  definition: >-
    Excess water in the brain, or injury to it, that is not an infarct in one vessel's territory.
  synonyms: [brain oedema, edema and diffuse brain injury]
  criticality: 5
  children:
  - id: vasogenic_oedema
    name: Vasogenic oedema
    definition: >-
      Finger-like low density in white matter that spares the cortex and adds volume. Tick its cause
      too. Not low density that includes cortex (infarct), small vessel disease, or the thin rim
      round a fresh clot.
    synonyms: [perilesional oedema, vasogenic edema]
    criticality: 4
    side: true
    mask: true
  - id: diffuse_cerebral_oedema
    name: Diffuse cerebral oedema
    definition: >-
      Swelling of both hemispheres, with effaced sulci, small ventricles and tight cisterns. Not the
      full brain of a young adult with open cisterns, or swelling round one lesion.
    synonyms: [diffuse brain swelling, diffuse cerebral edema]
    criticality: 5
  - id: hypoxic_ischaemic_injury
    name: Hypoxic-ischaemic injury
    definition: >-
      Symmetrical loss of grey-white contrast in the cortex, deep grey nuclei or both, typically
      after arrest or asphyxia. Not poor contrast from noise or movement, or change within one
      arterial territory.
    synonyms: [HIE, anoxic brain injury, white cerebellum sign, hypoxic-ischemic injury]
    criticality: 5
  - id: non_haemorrhagic_contusion
    name: Non-haemorrhagic contusion
    definition: >-
      After recent trauma, swollen low-density cortex and white matter where the brain meets bone,
      with no visible blood. Not a contusion that holds any blood, skull base streaks, or old damage
      with volume loss.
    synonyms: [bland contusion, non-hemorrhagic contusion]
    criticality: 4
    side: true
    mask: true
  - id: pres
    name: Posterior reversible encephalopathy pattern
    definition: >-
      Roughly symmetrical subcortical oedema of the parietal and occipital lobes, sometimes the
      superior frontal sulci, with the cortex largely spared. Not a PCA infarct, or periventricular
      small vessel disease.
    synonyms: [PRES]
    criticality: 4
    mask: true
  - id: symmetrical_toxic_or_metabolic_injury
    name: Symmetrical toxic or metabolic injury
    definition: >-
      Matching low density in both pallida, putamina or thalami, or in the central pons with its rim
      spared. Not perivascular spaces, scattered lacunes, or general loss of grey-white contrast.
    synonyms: [osmotic demyelination, carbon monoxide injury]
    criticality: 4
    mask: true
  - id: indeterminate_parenchymal_hypodensity
    name: Indeterminate parenchymal hypodensity
    definition: >-
      A definite focus of low density in the brain, seen in two planes, whose cause cannot be named.
      Not anything that fits an infarct, oedema, small vessel disease or an artefact.
    synonyms: [nonspecific hypoattenuation, low density, low attenuation]
    criticality: 3
    side: true
    mask: true
  - id: indeterminate_parenchymal_hyperdensity
    name: Indeterminate parenchymal hyperdensity
    definition: >-
      A definite dense focus in the brain, under 100 HU, that could be blood, mineral or a cellular
      lesion. Not a focus that can be named as haemorrhage, calcification or a mass.
    synonyms: [nonspecific hyperattenuation]
    criticality: 4
    side: true
    mask: true
- id: mass_effect
  name: Mass effect
  definition: >-
    Displacement or compression of the brain or its CSF spaces. Tick the cause too.
  synonyms: [space-occupying effect]
  criticality: 5
  children:
  - id: midline_shift
    name: Midline shift
    definition: >-
      The septum pellucidum lies 3 mm or more from the line between the front and back attachments
      of the falx, at the foramen of Monro. The side is the one it moves toward. Not a tilted head,
      a septum bowed by asymmetric ventricles, or a pull toward volume loss.
    synonyms: [MLS]
    criticality: 5
    side: true
  - id: sulcal_effacement
    name: Sulcal effacement
    definition: >-
      Sulci in one region are narrowed or closed when compared with the other side. Not sulci filled
      with blood, evenly small sulci in the young, or crowding at the vertex in normal pressure
      hydrocephalus.
    synonyms: [effaced sulci]
    criticality: 3
    side: true
  - id: ventricular_effacement
    name: Ventricular effacement
    definition: >-
      Part of a ventricle is flattened or closed by a lesion or swelling. Not normal asymmetry with
      no cause beside it, or collapse round a shunt.
    synonyms: [ventricular compression, fourth ventricle effacement]
    criticality: 4
    side: true
  - id: basal_cistern_effacement
    name: Basal cistern effacement
    definition: >-
      The suprasellar, ambient or quadrigeminal cistern is narrowed or closed by displaced or
      swollen brain. Not cisterns of normal size that are filled with blood.
    synonyms: [effaced cisterns]
    criticality: 5
  - id: brain_herniation
    name: Brain herniation
    definition: >-
      Brain pushed from one compartment into another.
    synonyms: [cerebral herniation]
    criticality: 5
    codes: [RADLEX:RID4948]
    children:
    - id: subfalcine_herniation
      name: Subfalcine herniation
      definition: >-
        The cingulate gyrus passes beneath the free edge of the falx. Best seen on coronal images.
        The side is that of the displaced gyrus. Not shift of the septum alone.
      synonyms: [cingulate herniation]
      criticality: 5
      side: true
      codes: [RADLEX:RID4949]
    - id: uncal_herniation
      name: Uncal herniation
      definition: >-
        The medial temporal lobe passes over the tentorial edge, filling the side of the suprasellar
        cistern or pressing on the midbrain. Not a prominent uncus with an open cistern.
      synonyms: [lateral transtentorial herniation]
      criticality: 5
      side: true
      codes: [RADLEX:RID4950]
    - id: central_transtentorial_herniation
      name: Central transtentorial herniation
      definition: >-
        The diencephalon and midbrain are pushed down through the tentorial notch, closing the
        cisterns on both sides. Not herniation of one uncus alone, or sagging with no mass or
        swelling.
      synonyms: [descending transtentorial herniation]
      criticality: 5
    - id: ascending_transtentorial_herniation
      name: Ascending transtentorial herniation
      definition: >-
        A posterior fossa lesion pushes the vermis up through the notch, filling the quadrigeminal
        cistern and flattening the back of the midbrain. Not closure of the cistern by pressure from
        above.
      synonyms: [upward herniation]
      criticality: 5
    - id: tonsillar_herniation
      name: Tonsillar herniation
      definition: >-
        A mass or swelling pushes the tonsils through the foramen magnum, leaving no CSF round the
        medulla. Not low tonsils with no cause of pressure (Chiari I or ectopia).
      synonyms: [coning, cerebellar tonsillar herniation]
      criticality: 5
    - id: external_herniation
      name: External herniation
      definition: >-
        Swollen brain bulges beyond the line of the outer table through a craniectomy or fracture.
        Not a bulge of fluid alone, or a congenital cephalocele.
      synonyms: [extracranial herniation, transcalvarial herniation]
      criticality: 4
      side: true
- id: intracranial_mass
  name: Intracranial mass
  definition: >-
    A solid or partly solid lesion inside the skull. Choose by site and appearance; histology is not
    expected.
  synonyms: [brain tumour, space-occupying lesion, SOL]
  criticality: 4
  children:
  - id: intra_axial_mass
    name: Intra-axial mass
    definition: >-
      A mass that arises within the brain.
    synonyms: [parenchymal mass]
    criticality: 4
    children:
    - id: solitary_supratentorial_mass
      name: Solitary supratentorial mass
      definition: >-
        One rounded solid or necrotic lesion within a cerebral hemisphere, distinct from the oedema
        round it. Not a haematoma, a dural mass, or a lesion that fits the infiltrating or
        hyperdense periventricular pattern.
      synonyms: [solitary metastasis, cerebral mass]
      criticality: 4
      side: true
      mask: true
    - id: multiple_intra_axial_masses
      name: Multiple intra-axial masses
      definition: >-
        Two or more separate nodules or masses anywhere in the brain, often at the grey-white
        junction with oedema. Not multiple infarcts, contusions, or calcified foci without oedema.
      synonyms: [brain metastases, mets]
      criticality: 4
      side: true
      mask: true
    - id: infiltrating_mass
      name: Infiltrating mass
      definition: >-
        An ill-defined lesion that expands white matter, cortex or the corpus callosum and follows
        no vascular territory. Not an infarct, or oedema round a separate rounded mass.
      synonyms: [glioma, glioblastoma, GBM]
      criticality: 4
      side: true
      mask: true
    - id: hyperdense_periventricular_mass
      name: Hyperdense periventricular mass
      definition: >-
        A uniform mass, a little denser than grey matter, that touches the ependyma or corpus
        callosum. Not a clot (denser and sharper), or a mass with a large necrotic centre.
      synonyms: [CNS lymphoma, PCNSL]
      criticality: 4
      side: true
      mask: true
    - id: cerebellar_or_brainstem_mass
      name: Cerebellar or brainstem mass
      definition: >-
        One solid or cystic lesion that expands the cerebellum or brainstem. Not a swollen wedge in
        an arterial territory, or a mass in the cerebellopontine angle.
      synonyms: [posterior fossa mass, haemangioblastoma, medulloblastoma]
      criticality: 4
      side: true
      mask: true
  - id: extra_axial_mass
    name: Extra-axial mass
    definition: >-
      A mass inside the skull and outside the brain, which it displaces.
    synonyms: [extracerebral mass]
    criticality: 4
    children:
    - id: meningioma
      name: Meningioma
      definition: >-
        A smooth mass with a broad dural base, as dense as cortex or denser, with or without calcium
        or thickened bone beneath. Not flat dural ossification with no soft tissue, an epidural
        clot, or a mass that destroys bone.
      synonyms: [dural-based mass]
      criticality: 3
      side: true
      mask: true
      codes: [RADLEX:RID4088]
    - id: cerebellopontine_angle_mass
      name: Cerebellopontine angle mass
      definition: >-
        Soft tissue in the cerebellopontine cistern, centred on the internal auditory canal or
        widening it. Not the flocculus, the jugular tubercle, or a broad-based calcified mass
        (meningioma).
      synonyms: [CPA mass, vestibular schwannoma, acoustic neuroma]
      criticality: 3
      side: true
      mask: true
    - id: aggressive_dural_mass_or_thickening
      name: Aggressive dural mass or thickening
      definition: >-
        Nodular or plaque-like dural soft tissue that is irregular, multiple or invades bone. Not a
        typical meningioma, subdural blood, or smooth thickening beneath a bone flap.
      synonyms: [dural metastasis, pachymeningeal thickening]
      criticality: 4
      side: true
      mask: true
    - id: intraventricular_mass
      name: Intraventricular mass
      definition: >-
        A soft-tissue lesion centred within a ventricle. Not clot, a colloid cyst, or a choroid
        plexus glomus with cysts or calcium.
      synonyms: [ependymoma, choroid plexus papilloma, subependymoma]
      criticality: 4
      side: true
      mask: true
    - id: pineal_region_mass
      name: Pineal region mass
      definition: >-
        A solid lesion over 10 mm in the pineal region, which may engulf or scatter the gland's
        calcium. Not a thin-walled pineal cyst, or a calcified gland of normal size.
      synonyms: [pineal tumour, germinoma]
      criticality: 4
      mask: true
    - id: intracranial_lipoma
      name: Intracranial lipoma
      definition: >-
        A uniform lesion of fat density (about −50 to −100 HU) in a cistern or along the corpus
        callosum. Not gas, specks of fat or marrow in the falx, or a mixed lesion (dermoid).
      synonyms: [pericallosal lipoma]
      criticality: 1
      mask: true
- id: sellar_abnormality
  name: Sellar abnormality
  definition: >-
    A lesion of the pituitary fossa or the cistern above it.
  synonyms: [pituitary abnormality]
  criticality: 5
  children:
  - id: pituitary_mass
    name: Pituitary mass
    definition: >-
      Soft tissue over 10 mm high that arises in the sella, often enlarging it or rising into the
      suprasellar cistern. Not a plump gland in a young woman, or a rim-calcified lesion continuous
      with an artery.
    synonyms: [pituitary macroadenoma, sellar mass, pituitary adenoma]
    criticality: 3
    mask: true
  - id: pituitary_haemorrhage
    name: Pituitary haemorrhage
    definition: >-
      Hyperdense blood or a fluid level within an enlarged pituitary. Tick the mass too. Not a
      uniform, mildly dense adenoma, an aneurysm, or partial volume with the dorsum sellae.
    synonyms: [pituitary apoplexy, pituitary hemorrhage]
    criticality: 5
    mask: true
  - id: suprasellar_mass
    name: Suprasellar mass
    definition: >-
      A solid or cystic lesion centred above the sella, with or without calcium. Not upward growth
      of a pituitary mass, a typical meningioma, or an aneurysm.
    synonyms: [craniopharyngioma, Rathke cleft cyst]
    criticality: 3
    mask: true
  - id: empty_sella
    name: Empty sella
    definition: >-
      CSF fills more than half of the sella, with the gland flattened on its floor. Not a cyst that
      bulges upward, or a cavity after pituitary surgery.
    synonyms: [partially empty sella]
    criticality: 1
- id: intracranial_cyst
  name: Intracranial cyst
  definition: >-
    A thin-walled lesion of fluid, keratin or fat inside the skull.
  synonyms: [cystic lesion]
  criticality: 4
  children:
  - id: arachnoid_cyst
    name: Arachnoid cyst
    definition: >-
      A sharp extra-axial space of CSF density with no visible wall, which displaces brain or
      scallops bone. Not a defect with volume loss, a crescentic hygroma, or a large cisterna magna.
    synonyms: [middle fossa cyst]
    criticality: 2
    side: true
    mask: true
    codes: [RADLEX:RID3891]
  - id: colloid_cyst
    name: Colloid cyst
    definition: >-
      A round, usually hyperdense lesion in the roof of the third ventricle at the foramen of Monro.
      Not clot that extends along the ventricle, choroid calcium, or the tip of a tall basilar
      artery.
    synonyms: [third ventricle cyst]
    criticality: 4
    mask: true
    codes: [RADLEX:RID3899]
  - id: pineal_cyst
    name: Pineal cyst
    definition: >-
      A thin-walled fluid lesion of 5 mm or more in the pineal gland, with or without rim calcium.
      Not a lesion with a solid part, or the normal cistern behind the gland.
    synonyms: [pineal gland cyst]
    criticality: 1
    mask: true
  - id: epidermoid_cyst
    name: Epidermoid cyst
    definition: >-
      A lobulated lesion of near-CSF density that spreads through a cistern and wraps round its
      vessels. Not a smooth cyst that pushes vessels aside (arachnoid), or a fatty lesion.
    synonyms: [intracranial epidermoid]
    criticality: 2
    side: true
    mask: true
  - id: dermoid_cyst
    name: Dermoid cyst
    definition: >-
      A mixed lesion near the midline that holds fat, often with wall calcium. Fat droplets in the
      sulci or ventricles show rupture. Not a uniform lipoma, or gas (far below −200 HU).
    synonyms: [ruptured dermoid]
    criticality: 3
    mask: true
    codes: [RADLEX:RID3904]
  - id: choroid_plexus_cyst
    name: Choroid plexus cyst
    definition: >-
      A round, low-density, often rim-calcified lesion in the glomus of a lateral ventricle. Not a
      solid intraventricular mass, or plain choroid calcium.
    synonyms: [xanthogranuloma]
    criticality: 1
    side: true
    codes: [RADLEX:RID3898]
  - id: benign_parenchymal_or_fissural_cyst
    name: Benign parenchymal or fissural cyst
    definition: >-
      A smooth round lesion of CSF density in the brain or choroidal fissure, with normal tissue
      round it. Not a lacune, a perivascular space at a typical site, or a cyst with a nodule or
      oedema.
    synonyms: [neuroglial cyst, choroidal fissure cyst]
    criticality: 1
    side: true
    mask: true
- id: intracranial_infection
  name: Intracranial infection
  definition: >-
    An appearance that, with the clinical question, suggests infection inside the skull.
  synonyms: [CNS infection]
  criticality: 5
  children:
  - id: cerebral_abscess
    name: Cerebral abscess
    definition: >-
      A round low-density lesion with a thin, even, slightly dense wall and much oedema, with gas, a
      nearby source or signs of sepsis. Not a lesion with a thick nodular wall (mass), or a fading
      haematoma.
    synonyms: [brain abscess, cerebritis]
    criticality: 5
    side: true
    mask: true
  - id: subdural_or_epidural_empyema
    name: Subdural or epidural empyema
    definition: >-
      An extra-axial collection denser than CSF, beside an infected sinus, mastoid or wound, often
      with gas or swollen brain beneath. Not a chronic haematoma or hygroma with no sign of
      infection.
    synonyms: [extra-axial abscess]
    criticality: 5
    side: true
    mask: true
  - id: encephalitis_pattern
    name: Encephalitis pattern
    definition: >-
      Swelling and low density of the medial temporal lobe and insula on one or both sides, sparing
      the lentiform nucleus. Not an infarct in one arterial territory, or temporal streak artefact.
    synonyms: [herpes encephalitis, HSV]
    criticality: 5
    side: true
    mask: true
  - id: ventricular_debris
    name: Ventricular debris
    definition: >-
      Irregular dependent material in the ventricles, denser than CSF but no denser than brain, with
      no recent bleed. Not hyperdense or ageing ventricular blood.
    synonyms: [ventriculitis, pyocephalus]
    criticality: 5
    side: true
  - id: neurocysticercosis
    name: Neurocysticercosis
    definition: >-
      One or more cysts of about 5 to 20 mm with an eccentric dot, often with small calcified
      nodules elsewhere. Not calcified nodules alone (parenchymal calcification), or perivascular
      spaces.
    synonyms: [NCC, cyst with scolex]
    criticality: 3
    mask: true
- id: extra_axial_fluid_or_gas
  name: Extra-axial fluid or gas
  definition: >-
    Gas, or fluid other than blood or pus, round the brain.
  synonyms: [extra-axial collection]
  criticality: 5
  children:
  - id: subdural_hygroma
    name: Subdural hygroma
    definition: >-
      A subdural crescent that matches ventricular CSF in density, flattens the gyri and pushes
      veins toward the brain. Not a denser collection (chronic haematoma), or a wide space that
      veins cross.
    synonyms: [subdural effusion]
    criticality: 3
    side: true
    mask: true
  - id: pneumocephalus
    name: Pneumocephalus
    definition: >-
      Gas in any intracranial compartment, confirmed on a bone window. Not fat, an aerated clinoid
      or petrous apex, or gas only within veins.
    synonyms: [intracranial air, intracranial gas]
    criticality: 4
    side: true
    mask: true
    codes: [RADLEX:RID4800]
  - id: tension_pneumocephalus
    name: Tension pneumocephalus
    definition: >-
      Subdural gas that compresses the frontal lobes and parts their tips. Tick pneumocephalus too.
      Not postoperative gas that fills a space without pressing on the brain.
    synonyms: [Mount Fuji sign]
    criticality: 5
    mask: true
    codes: [RADLEX:RID34726]
  - id: intracranial_hypotension_pattern
    name: Intracranial hypotension pattern
    definition: >-
      The midbrain sags, the suprasellar and prepontine cisterns narrow and the tonsils lie low,
      often with thin subdural collections. Not descent caused by a mass or swelling, or low tonsils
      alone.
    synonyms: [brain sag]
    criticality: 3
- id: ventricular_abnormality
  name: Ventricular abnormality
  definition: >-
    Ventricles of abnormal size or shape, other than from direct compression.
  synonyms: [abnormal ventricles]
  criticality: 5
  children:
  - id: hydrocephalus
    name: Hydrocephalus
    definition: >-
      Ventricles enlarged by disturbed flow or absorption of CSF.
    synonyms: [HCP]
    criticality: 5
    codes: [RADLEX:RID4885]
    children:
    - id: obstructive_hydrocephalus
      name: Obstructive hydrocephalus
      definition: >-
        Ballooned ventricles and temporal horns above a block, with ventricles of normal or small
        size below it. Not enlargement of all four ventricles without a block, or enlargement in
        step with the sulci.
      synonyms: [non-communicating hydrocephalus, aqueduct stenosis]
      criticality: 5
      codes: [RADLEX:RID4891]
    - id: communicating_hydrocephalus
      name: Communicating hydrocephalus
      definition: >-
        The ventricles, temporal horns included, are enlarged out of proportion to the sulci, with
        no block within them. Not atrophy, or the normal pressure pattern.
      synonyms: [extraventricular hydrocephalus]
      criticality: 4
      codes: [RADLEX:RID4886]
    - id: normal_pressure_hydrocephalus_pattern
      name: Normal pressure hydrocephalus pattern
      definition: >-
        An Evans index over 0.3, with crowded sulci at the vertex and wide Sylvian fissures or a
        callosal angle under 90°. Not large ventricles with wide sulci at the vertex (atrophy).
      synonyms: [NPH, DESH, normal-pressure hydrocephalus]
      criticality: 3
      codes: [RADLEX:RID4889]
    - id: trapped_ventricle
      name: Trapped ventricle
      definition: >-
        One horn or ventricle is ballooned because its outlet is closed, while the rest are not. Not
        a horn drawn toward damaged brain, or normal asymmetry.
      synonyms: [ventricular entrapment, trapped temporal horn]
      criticality: 4
      side: true
  - id: transependymal_oedema
    name: Transependymal oedema
    definition: >-
      A smooth, blurred halo of low density round the horns of ballooned ventricles. Tick the
      hydrocephalus too. Not patchy small vessel disease, or caps round ventricles of normal size.
    synonyms: [interstitial oedema, periventricular CSF seepage, transependymal edema]
    criticality: 4
  - id: ex_vacuo_ventricular_dilatation
    name: Ex vacuo ventricular dilatation
    definition: >-
      Part of a ventricle is enlarged toward an area of lost brain. Not a ballooned horn that
      presses on the brain, or even enlargement with general atrophy.
    synonyms: [ex vacuo dilation]
    criticality: 1
    side: true
  - id: slit_ventricles
    name: Slit ventricles
    definition: >-
      Both lateral ventricles are collapsed in a patient with a shunt or drain. Not small ventricles
      in a young adult, or compression by swelling.
    synonyms: [overshunting, overdrainage]
    criticality: 3
  - id: ventriculomegaly_of_uncertain_cause
    name: Ventriculomegaly of uncertain cause
    definition: >-
      An Evans index over 0.3 where hydrocephalus and atrophy cannot be told apart. Not enlargement
      that fits either of them.
    synonyms: [ventricular prominence, enlarged ventricles]
    criticality: 2
- id: white_matter_disease
  name: White matter disease
  definition: >-
    Abnormal white matter that has no mass effect.
  synonyms: [leukoencephalopathy]
  criticality: 3
  children:
  - id: mild_small_vessel_disease
    name: Mild small vessel disease
    definition: >-
      Low-density caps, thin bands or separate patches in the cerebral white matter of both sides,
      which do not merge. Not merging patches, a cavity (lacune), or a halo round ballooned
      ventricles.
    synonyms: [mild SVD, mild microangiopathy, small vessel ischaemic change,
      microvascular ischaemic change, chronic white matter change,
      periventricular white matter hypodensity]
    criticality: 1
  - id: moderate_or_severe_small_vessel_disease
    name: Moderate or severe small vessel disease
    definition: >-
      Merging or confluent low density in the periventricular and deep white matter of both sides,
      sparing cortex. Not separate patches (mild), or oedema that adds volume.
    synonyms: [leukoaraiosis, severe SVD, chronic microvascular ischaemia, moderate SVD,
      confluent white matter change]
    criticality: 2
  - id: other_white_matter_lesion
    name: Other white matter lesion
    definition: >-
      Low-density white matter whose shape, site or extent, or the patient's youth, does not fit
      small vessel disease. Not oedema round a mass, an infarct, or the usual symmetrical change of
      age.
    synonyms: [demyelination, multiple sclerosis, MS plaque]
    criticality: 3
    side: true
    mask: true
  - id: enlarged_perivascular_space
    name: Enlarged perivascular space
    definition: >-
      A smooth round or linear space of CSF density, 3 mm or more, along a perforating vessel,
      typically beneath the putamen. Not an irregular cavity in the upper basal ganglia or thalamus
      (lacune).
    synonyms: [Virchow-Robin space, PVS]
    criticality: 1
    side: true
  - id: wallerian_degeneration
    name: Wallerian degeneration
    definition: >-
      A shrunken or dark cerebral peduncle or pons on the same side as old damage to the motor
      pathway. Not asymmetry from head tilt, or a brainstem cavity.
    synonyms: [peduncular atrophy]
    criticality: 1
    side: true
- id: atrophy
  name: Atrophy and tissue loss
  definition: >-
    Lasting loss of brain tissue, other than a recognisable infarct or a resection.
  synonyms: [volume loss]
  criticality: 2
  children:
  - id: cerebral_atrophy
    name: Cerebral atrophy
    definition: >-
      Sulci and ventricles of both hemispheres are widened together, beyond what is expected at the
      patient's age. Not ventricles large out of proportion to sulci, subdural collections, or loss
      in one region alone.
    synonyms: [generalised atrophy, involutional change, age-related atrophy, global volume loss]
    criticality: 1
  - id: medial_temporal_atrophy
    name: Medial temporal atrophy
    definition: >-
      A thin hippocampus with a wide choroidal fissure and temporal horn on coronal images, beyond
      the loss elsewhere. Not a rounded temporal horn with a closed fissure (hydrocephalus).
    synonyms: [hippocampal atrophy, MTA]
    criticality: 2
    side: true
  - id: lobar_atrophy
    name: Lobar atrophy
    definition: >-
      Thin gyri and wide sulci in one or more lobes, clearly beyond the rest, with normal tissue
      density. Not a low-density defect (encephalomalacia), or an arachnoid cyst.
    synonyms: [frontotemporal atrophy, focal atrophy, hemiatrophy]
    criticality: 2
    side: true
  - id: cerebellar_atrophy
    name: Cerebellar atrophy
    definition: >-
      Wide fissures throughout the vermis or both cerebellar hemispheres, beyond what is expected
      for age. Not a single cleft (infarct), or a large cisterna magna behind a normal cerebellum.
    synonyms: [vermian atrophy]
    criticality: 1
  - id: brainstem_atrophy
    name: Brainstem atrophy
    definition: >-
      A small midbrain or flat pons with wide cisterns, beyond the loss elsewhere. Not shrinkage of
      one side below an old lesion (Wallerian).
    synonyms: [midbrain atrophy, pontine atrophy]
    criticality: 2
  - id: post_traumatic_encephalomalacia
    name: Post-traumatic encephalomalacia
    definition: >-
      Low-density loss of cortex and white matter at the inferior frontal lobes, temporal poles or
      beneath an old fracture. Not a defect in an arterial territory, or swollen brain.
    synonyms: [old contusion]
    criticality: 2
    side: true
    mask: true
  - id: other_encephalomalacia
    name: Other encephalomalacia
    definition: >-
      A low-density area or cavity with volume loss that fits neither an arterial territory nor
      trauma. Not a chronic infarct, a resection cavity, or a cyst that displaces brain.
    synonyms: [gliosis, porencephaly, old haematoma cavity]
    criticality: 2
    side: true
    mask: true
- id: intracranial_calcification
  name: Intracranial calcification
  definition: >-
    Mineral, usually over 100 HU, inside the skull and outside arteries and tumours.
  synonyms: [intracranial calcium]
  criticality: 2
  children:
  - id: basal_ganglia_calcification
    name: Basal ganglia calcification
    definition: >-
      Specks or patches of calcium confined to the globi pallidi, usually on both sides. Not a clot
      with oedema, or calcium that extends to other nuclei.
    synonyms: [pallidal calcification, BG calcification]
    criticality: 1
    side: true
  - id: extensive_deep_calcification
    name: Extensive deep calcification
    definition: >-
      Symmetrical calcium in the caudate, putamen, thalamus, dentate nuclei or white matter. Not
      calcium in the globi pallidi alone.
    synonyms: [Fahr disease, dentate calcification]
    criticality: 2
  - id: focal_parenchymal_calcification
    name: Focal parenchymal calcification
    definition: >-
      One or more calcified nodules in the brain, with no oedema or soft-tissue mass. Not calcium in
      a vessel or tumour, or symmetrical calcium in the deep nuclei.
    synonyms: [calcified granuloma]
    criticality: 2
    side: true
    mask: true
  - id: gyriform_calcification
    name: Gyriform calcification
    definition: >-
      Curved lines of calcium that follow the cortex, usually over shrunken brain. Not blood in the
      sulci, or petechial blood in a swollen infarct.
    synonyms: [cortical calcification, tram-track calcification]
    criticality: 2
    side: true
    mask: true
  - id: subependymal_calcification
    name: Subependymal calcification
    definition: >-
      Calcified nodules in the walls of the lateral ventricles. Not calcium within the choroid
      plexus.
    synonyms: [calcified subependymal nodules]
    criticality: 2
    side: true
  - id: dural_calcification
    name: Dural calcification
    definition: >-
      Flat plaques of calcium or bone, 3 mm thick or more, in the falx, tentorium or convexity dura.
      Not a rounded mass with soft tissue (meningioma), or subdural blood.
    synonyms: [falx calcification, tentorial calcification]
    criticality: 1
  - id: prominent_pineal_or_choroid_calcification
    name: Prominent pineal or choroid calcification
    definition: >-
      Pineal calcium over 10 mm across, or choroid calcium that is bulky or lies beyond the atria.
      Not the usual small deposits, which are not labelled, or calcium within a mass.
    synonyms: [physiological calcification]
    criticality: 1
- id: vascular_abnormality
  name: Vascular abnormality
  definition: >-
    An abnormal intracranial artery or vein, as far as it shows without contrast.
  synonyms: [vessel abnormality]
  criticality: 5
  children:
  - id: hyperdense_anterior_circulation_artery
    name: Hyperdense anterior circulation artery
    definition: >-
      A segment of the carotid, middle or anterior cerebral artery that is clearly denser than its
      fellow, typically over 43 HU on thin slices. Not wall calcium, or equally dense vessels
      everywhere (high haematocrit or contrast).
    synonyms: [hyperdense MCA sign, dense MCA, MCA dot sign, dense carotid, LVO,
      large vessel occlusion, hyperdense vessel, M1 thrombus]
    criticality: 5
    side: true
    mask: true
  - id: hyperdense_posterior_circulation_artery
    name: Hyperdense posterior circulation artery
    definition: >-
      A segment of the basilar, vertebral or posterior cerebral artery that is clearly denser than
      the other arteries. Not wall calcium, a skull base streak, or an artery that only stands out
      against CSF.
    synonyms: [dense basilar sign, basilar thrombosis]
    criticality: 5
    mask: true
  - id: hyperdense_venous_sinus_or_vein
    name: Hyperdense venous sinus or vein
    definition: >-
      An expanded sinus, deep vein or cortical vein that is clearly denser than the arteries,
      typically over 65 HU. Not evenly dense vessels, or subdural blood along the tentorium.
    synonyms: [CVST, dural venous sinus thrombosis, cord sign, CVT, DVST, sagittal sinus thrombosis,
      transverse sinus thrombosis]
    criticality: 5
    side: true
    mask: true
    codes: [RADLEX:RID35109]
  - id: calcified_embolus
    name: Calcified embolus
    definition: >-
      A dot of calcium that fills the lumen of a branch artery in a fissure or sulcus. Not curved
      calcium in the wall of a large artery, or a nodule within brain.
    synonyms: [calcified cerebral embolus]
    criticality: 4
    side: true
    mask: true
  - id: intracranial_aneurysm
    name: Intracranial aneurysm
    definition: >-
      A round, slightly dense or rim-calcified pouch continuous with a basal artery. Not a vessel
      loop, the anterior clinoid, or even widening of a long segment.
    synonyms: [saccular aneurysm, berry aneurysm, ACom aneurysm, PCom aneurysm,
      MCA bifurcation aneurysm, ICA aneurysm, basilar tip aneurysm]
    criticality: 4
    side: true
    mask: true
  - id: dolichoectasia
    name: Dolichoectasia
    definition: >-
      A long, tortuous, widened artery, such as a basilar artery over 4.5 mm across. Not a rounded
      pouch, or a tortuous artery of normal width.
    synonyms: [fusiform aneurysm, ectatic basilar artery]
    criticality: 2
  - id: intracranial_arterial_calcification
    name: Intracranial arterial calcification
    definition: >-
      Calcium in the wall of an intracranial carotid, vertebral or basilar artery. Not the clinoids,
      a calcified ligament, or a stent.
    synonyms: [carotid siphon calcification, atherosclerosis, vascular calcification,
      ICA calcification, vertebral artery calcification]
    criticality: 1
    side: true
  - id: arteriovenous_malformation
    name: Arteriovenous malformation
    definition: >-
      A tangle of slightly dense, winding vessels or large draining veins, often with specks of
      calcium and little mass effect. Not a haematoma, gyral calcium, or a single rounded lesion.
    synonyms: [AVM, dural arteriovenous fistula]
    criticality: 4
    side: true
    mask: true
    codes: [RADLEX:RID3334]
  - id: cavernous_malformation
    name: Cavernous malformation
    definition: >-
      A round, mildly dense, often speckled lesion in the brain, with no oedema or mass effect. Not
      a fresh clot with a dark rim, or a wholly calcified nodule.
    synonyms: [cavernoma, cavernous angioma]
    criticality: 3
    side: true
    mask: true
    codes: [RADLEX:RID3973]
  - id: intravascular_gas
    name: Intravascular gas
    definition: >-
      Bubbles or branching lines of gas within intracranial arteries, veins or sinuses. Not free gas
      beside a fracture or operation, or fat in the cavernous sinus.
    synonyms: [air embolism, cavernous sinus gas]
    criticality: 4
    side: true
- id: congenital_finding
  name: Congenital finding
  definition: >-
    A malformation or variant of the brain, its coverings or the skull.
  synonyms: [developmental anomaly]
  criticality: 3
  children:
  - id: brain_malformation
    name: Brain malformation
    definition: >-
      Abnormal formation of the brain.
    synonyms: [congenital malformation]
    criticality: 3
    children:
    - id: chiari_1_malformation
      name: Chiari I malformation
      definition: >-
        Pointed tonsils 5 mm or more below the foramen magnum on a sagittal image, crowding it. Not
        descent caused by a mass, swelling or sagging, or rounded tonsils that are less low.
      synonyms: [Chiari 1, Chiari malformation type I]
      criticality: 2
      codes: [RADLEX:RID34700]
    - id: chiari_2_malformation
      name: Chiari II malformation
      definition: >-
        A small posterior fossa with a low vermis and fourth ventricle, a beaked tectum and a
        towering cerebellum. Not low tonsils alone.
      synonyms: [Chiari 2, Arnold-Chiari]
      criticality: 2
    - id: dandy_walker_malformation
      name: Dandy-Walker malformation
      definition: >-
        A small, upturned vermis with a cystic fourth ventricle that opens into the posterior fossa.
        Not a CSF space behind a whole vermis.
      synonyms: [vermian hypoplasia, DWM]
      criticality: 2
    - id: corpus_callosum_dysgenesis
      name: Corpus callosum dysgenesis
      definition: >-
        All or part of the corpus callosum is absent, with parallel lateral ventricles and large
        occipital horns. Not a callosum thinned by hydrocephalus or atrophy, or divided by surgery.
      synonyms: [callosal agenesis, colpocephaly]
      criticality: 2
    - id: grey_matter_heterotopia
      name: Grey matter heterotopia
      definition: >-
        Nodules or bands that match cortex in density, lining the ventricles or within white matter.
        Not calcified nodules, the caudate tail, or a lesion with oedema.
      synonyms: [nodular heterotopia, band heterotopia, gray matter heterotopia]
      criticality: 2
      side: true
      mask: true
    - id: cortical_malformation
      name: Cortical malformation
      definition: >-
        Cortex that is too thick, too smooth or abnormally folded, with no swelling. Not gyri
        expanded by tumour or oedema, or a sulcus cut obliquely.
      synonyms: [polymicrogyria, pachygyria, lissencephaly, cortical dysplasia]
      criticality: 2
      side: true
      mask: true
    - id: schizencephaly
      name: Schizencephaly
      definition: >-
        A cleft lined by grey matter that runs from a ventricle to the surface. Not a cavity lined
        by white matter (encephalomalacia).
      synonyms: [schizencephalic cleft]
      criticality: 2
      side: true
    - id: midline_cleavage_anomaly
      name: Midline cleavage anomaly
      definition: >-
        An absent septum pellucidum, with or without fused frontal lobes or thalami or a single
        ventricle. Not a septum torn by severe hydrocephalus or surgery.
      synonyms: [holoprosencephaly, absent septum pellucidum]
      criticality: 2
    - id: cephalocele
      name: Cephalocele
      definition: >-
        Meninges, with or without brain, pass through a smooth defect of the vault or skull base.
        Not bulging through a craniectomy or fresh fracture, or an arachnoid granulation.
      synonyms: [encephalocele, meningocele]
      criticality: 3
      side: true
      mask: true
  - id: developmental_variant
    name: Developmental variant
    definition: >-
      A difference in form that seldom needs treatment in an adult.
    synonyms: [anatomical variant]
    criticality: 2
    children:
    - id: cavum_septi_pellucidi_or_vergae
      name: Cavum septi pellucidi or vergae
      definition: >-
        A midline CSF space 3 mm wide or more between the lateral ventricles. Not the third
        ventricle, or an absent septum.
      synonyms: [CSP, cavum septum pellucidum, cavum vergae, cavum velum interpositum]
      criticality: 1
    - id: mega_cisterna_magna
      name: Mega cisterna magna
      definition: >-
        A CSF space over 10 mm deep behind a normal vermis and fourth ventricle. Not a cyst that
        compresses the cerebellum, or a small vermis.
      synonyms: [large cisterna magna]
      criticality: 1
    - id: tonsillar_ectopia
      name: Tonsillar ectopia
      definition: >-
        Rounded tonsils that lie below the foramen magnum by less than 5 mm, with CSF round them.
        Not pointed, lower tonsils (Chiari I), or descent under pressure.
      synonyms: [low-lying tonsils]
      criticality: 1
    - id: craniosynostosis
      name: Craniosynostosis
      definition: >-
        A skull whose abnormal shape follows from early fusion of a suture. Not normal fusion in an
        adult skull of normal shape, or flattening with open sutures.
      synonyms: [scaphocephaly, premature suture fusion]
      criticality: 2
      codes: [RADLEX:RID34603]
    - id: accessory_suture
      name: Accessory suture
      definition: >-
        An extra zigzag line with corticated edges at a known site, such as the frontal midline or
        beside the lambdoid suture. Not a sharp line with no cortex and swelling over it (fracture).
      synonyms: [metopic suture, wormian bone]
      criticality: 1
- id: skull_fracture
  name: Skull fracture
  definition: >-
    A break in the vault or the skull base. Use thin slices and a bone window.
  synonyms: [cranial fracture]
  criticality: 5
  children:
  - id: calvarial_fracture
    name: Calvarial fracture
    definition: >-
      A break in the skull vault.
    synonyms: [vault fracture]
    criticality: 5
    children:
    - id: linear_skull_fracture
      name: Linear skull fracture
      definition: >-
        A sharp lucent line through the vault, with no corticated edge and no inward displacement,
        usually beneath scalp swelling. Not a suture, a branching vascular groove, or the edge of a
        bone flap.
      synonyms: [undisplaced skull fracture, nondisplaced skull fracture, non-displaced fracture,
        frontal bone fracture, parietal bone fracture, occipital bone fracture]
      criticality: 4
      side: true
      mask: true
    - id: depressed_skull_fracture
      name: Depressed skull fracture
      definition: >-
        A fragment of the vault lies inward of the neighbouring inner table. Not a sunken bone flap,
        or a smooth old dent.
      synonyms: [depressed fracture, depression fracture]
      criticality: 5
      side: true
      mask: true
      codes: [RADLEX:RID6344]
    - id: comminuted_skull_fracture
      name: Comminuted skull fracture
      definition: >-
        Fracture lines divide part of the vault into three or more pieces. Tick depression too if
        present. Not a single line, or wormian bones.
      synonyms: [shattered skull]
      criticality: 5
      side: true
      mask: true
    - id: sutural_diastasis
      name: Sutural diastasis
      definition: >-
        After trauma, a suture is over 2 mm wide in an adult, or clearly wider than its fellow. Not
        symmetrical open sutures in the young.
      synonyms: [diastatic fracture]
      criticality: 4
      side: true
      mask: true
    - id: old_skull_fracture
      name: Old skull fracture
      definition: >-
        A fracture line or deformity with smooth, sclerotic edges and no swelling over it. Not a
        sharp fresh line, a suture, or a surgical cut.
      synonyms: [healed skull fracture]
      criticality: 1
      side: true
  - id: skull_base_fracture
    name: Skull base fracture
    definition: >-
      A break in the floor of the cranial cavity.
    synonyms: [basal skull fracture, BOS fracture]
    criticality: 5
    children:
    - id: anterior_skull_base_fracture
      name: Anterior skull base fracture
      definition: >-
        A fracture of the cribriform plate, ethmoid roof, orbital roof or planum sphenoidale. Not
        the ethmoidal canals, or thin bone with no step, blood or gas.
      synonyms: [cribriform plate fracture, orbital roof fracture]
      criticality: 5
      side: true
      mask: true
    - id: central_skull_base_fracture
      name: Central skull base fracture
      definition: >-
        A fracture of the sphenoid body or wings, the sella or the clivus. Not the spheno-occipital
        synchondrosis, or a corticated foramen.
      synonyms: [sphenoid fracture, clivus fracture]
      criticality: 5
      side: true
      mask: true
    - id: temporal_bone_fracture
      name: Temporal bone fracture
      definition: >-
        A fracture of the petrous, mastoid or tympanic part, usually with fluid in the air cells.
        Not the occipitomastoid suture, a normal canal, or a line in the squamous part alone
        (vault).
      synonyms: [petrous fracture, mastoid fracture]
      criticality: 4
      side: true
      mask: true
    - id: otic_capsule_fracture
      name: Otic capsule fracture
      definition: >-
        A temporal bone fracture that enters the cochlea, vestibule or a semicircular canal. Tick
        the temporal bone fracture too. Not the vestibular or cochlear aqueduct, or the subarcuate
        canal.
      synonyms: [labyrinthine fracture, pneumolabyrinth]
      criticality: 4
      side: true
    - id: carotid_canal_fracture
      name: Carotid canal fracture
      definition: >-
        A fracture line that reaches the wall of the petrous or cavernous carotid canal. Tick the
        bone too. Not the petro-occipital or sphenopetrosal fissure.
      synonyms: [fracture through the carotid canal]
      criticality: 5
      side: true
    - id: posterior_skull_base_fracture
      name: Posterior skull base fracture
      definition: >-
        A fracture of the occipital bone below the transverse sinuses, or into the foramen magnum or
        jugular foramen. Not a suture, an emissary canal, or a fracture of the condyle alone.
      synonyms: [occipital base fracture]
      criticality: 4
      side: true
      mask: true
    - id: occipital_condyle_fracture
      name: Occipital condyle fracture
      definition: >-
        A split, crushed or avulsed occipital condyle. Best seen on coronal images. Not a corticated
        ossicle, or the hypoglossal canal.
      synonyms: [OCF]
      criticality: 5
      side: true
      mask: true
      codes: [RADLEX:RID4679]
- id: facial_fracture
  name: Facial fracture
  definition: >-
    A break in the facial skeleton.
  synonyms: [facial bone fracture]
  criticality: 4
  children:
  - id: nasal_fracture
    name: Nasal fracture
    definition: >-
      A sharp break or step in the nasal bones or bony septum, with swelling over it. Not the
      nasomaxillary suture, a nerve groove, or a deformity without swelling.
    synonyms: [nasal bone fracture, septal fracture]
    criticality: 2
    side: true
    mask: true
  - id: orbital_floor_fracture
    name: Orbital floor fracture
    definition: >-
      A break in the orbital floor, often with fat hanging into the maxillary sinus and blood within
      it. Not the infraorbital canal, or a smooth old defect over a clear sinus.
    synonyms: [blowout fracture]
    criticality: 4
    side: true
    mask: true
  - id: medial_orbital_wall_fracture
    name: Medial orbital wall fracture
    definition: >-
      A break or inward buckle of the lamina papyracea, with ethmoid opacity or orbital gas. Not a
      smooth fat-filled dent beside clear air cells.
    synonyms: [lamina papyracea fracture]
    criticality: 3
    side: true
    mask: true
  - id: zygomatic_arch_fracture
    name: Zygomatic arch fracture
    definition: >-
      A break in the zygomatic arch, with the body of the zygoma in place. Not the
      zygomaticotemporal suture, or part of a complex fracture.
    synonyms: [isolated arch fracture]
    criticality: 3
    side: true
    mask: true
  - id: zygomaticomaxillary_complex_fracture
    name: Zygomaticomaxillary complex fracture
    definition: >-
      Fractures that loosen the zygoma at its attachments: the lateral orbital wall, inferior rim,
      maxillary walls and arch. Not a fracture of the arch or maxillary wall alone.
    synonyms: [ZMC fracture, tripod fracture, lateral orbital wall fracture]
    criticality: 3
    side: true
    mask: true
  - id: maxillary_fracture
    name: Maxillary fracture
    definition: >-
      A break in a maxillary sinus wall, the alveolar process or the hard palate. Not a canal for an
      alveolar nerve, or part of a zygomatic complex or Le Fort fracture.
    synonyms: [maxillary sinus wall fracture, alveolar fracture]
    criticality: 3
    side: true
    mask: true
  - id: le_fort_fracture
    name: Le Fort fracture
    definition: >-
      Fractures across the midface and through the pterygoid plates, at any of the three levels. Not
      midface fractures with whole pterygoid plates.
    synonyms: [pterygoid plate fracture, midface fracture]
    criticality: 4
    side: true
  - id: naso_orbito_ethmoid_fracture
    name: Naso-orbito-ethmoid fracture
    definition: >-
      Comminution of the nasal root, medial orbital rims and ethmoids, with the bridge pushed back
      or widened. Not a fracture of the nasal bones or medial wall alone.
    synonyms: [NOE fracture]
    criticality: 4
    mask: true
  - id: frontal_sinus_fracture
    name: Frontal sinus fracture
    definition: >-
      A break in the front or back wall of the frontal sinus. Not a sinus septum, or a metopic
      suture.
    synonyms: [frontal sinus wall fracture]
    criticality: 4
    side: true
    mask: true
  - id: mandibular_fracture
    name: Mandibular fracture
    definition: >-
      A break in any imaged part of the mandible. Check the condyles on the lowest slices. Not the
      mandibular canal, or a step caused by movement.
    synonyms: [jaw fracture, mandibular condyle fracture]
    criticality: 3
    side: true
    mask: true
  - id: old_facial_fracture
    name: Old facial fracture
    definition: >-
      A smooth, corticated deformity of a facial bone or orbital wall, with no swelling or sinus
      blood. Not a sharp fresh break, or a deviated septum alone.
    synonyms: [healed facial fracture]
    criticality: 1
    side: true
- id: bone_lesion
  name: Bone lesion
  definition: >-
    Abnormal bone of the vault, base or face that is not due to injury or surgery.
  synonyms: [skull lesion]
  criticality: 4
  children:
  - id: aggressive_lytic_bone_lesion
    name: Aggressive lytic bone lesion
    definition: >-
      One area of bone loss with an ill-defined edge, a destroyed table or a soft-tissue mass. Not a
      corticated pit, venous lake or burr hole.
    synonyms: [skull metastasis, destructive bone lesion]
    criticality: 4
    side: true
    mask: true
  - id: multiple_lytic_bone_lesions
    name: Multiple lytic bone lesions
    definition: >-
      Several punched-out or ill-defined lucencies with no sclerotic rim. Not parasagittal
      granulations, venous lakes, or the patchy diploë of old age.
    synonyms: [myeloma, pepper-pot skull]
    criticality: 4
  - id: sclerotic_bone_lesion
    name: Sclerotic bone lesion
    definition: >-
      One or more ill-defined dense areas within the diploë or skull base. Not a sharp bone island
      or osteoma, ground-glass expansion, or bone thickened by a meningioma.
    synonyms: [osteoblastic metastasis]
    criticality: 3
    side: true
    mask: true
  - id: benign_lucent_bone_lesion
    name: Benign lucent bone lesion
    definition: >-
      A well-defined lucency with a sclerotic rim, or a honeycomb or sunburst pattern, and no
      soft-tissue mass. Not a destructive lesion, or a normal venous lake.
    synonyms: [intraosseous haemangioma, intradiploic epidermoid]
    criticality: 1
    side: true
    mask: true
  - id: osteoma
    name: Osteoma
    definition: >-
      A smooth, uniformly dense knob of bone on a table of the skull or within a sinus. Not a
      calcified dural mass, or the external occipital protuberance.
    synonyms: [exostosis, sinus osteoma]
    criticality: 1
    side: true
    mask: true
  - id: fibrous_dysplasia
    name: Fibrous dysplasia
    definition: >-
      Expanded bone with a ground-glass centre and a thin, unbroken cortex. Not coarse patchy
      thickening (Paget), or bone with a spiky edge beside a dural mass.
    synonyms: [ground-glass bone]
    criticality: 2
    side: true
    mask: true
    codes: [RADLEX:RID3738]
  - id: paget_disease
    name: Paget disease
    definition: >-
      Widespread thickening with mixed lucent and dense patches that blur the tables and cross
      sutures. Not thickening of the frontal inner table alone, or metastases in bone of normal
      thickness.
    synonyms: [osteitis deformans, cotton-wool skull]
    criticality: 2
  - id: hyperostosis_frontalis_interna
    name: Hyperostosis frontalis interna
    definition: >-
      Wavy thickening of the frontal inner table on both sides, sparing the midline. Not one-sided
      thickening beneath a mass.
    synonyms: [HFI]
    criticality: 1
  - id: diffuse_calvarial_thickening
    name: Diffuse calvarial thickening
    definition: >-
      Even thickening of the whole vault, with orderly tables and diploë. Not patchy Paget disease,
      or frontal hyperostosis.
    synonyms: [thick skull]
    criticality: 1
  - id: skull_osteomyelitis
    name: Skull osteomyelitis
    definition: >-
      Eroded bone with inflamed soft tissue beside an infected sinus, ear or wound. Not a
      destructive mass with no source of infection, or smooth resorption of a bone flap.
    synonyms: [skull base osteomyelitis, Pott puffy tumour]
    criticality: 4
    side: true
    mask: true
  - id: prominent_arachnoid_granulation
    name: Prominent arachnoid granulation
    definition: >-
      A smooth pit of CSF density, 5 mm or more, in the inner table or within a venous sinus. Not a
      lesion of soft-tissue density, or one with an ill-defined edge.
    synonyms: [Pacchionian granulation]
    criticality: 1
    side: true
- id: sinonasal_abnormality
  name: Sinonasal abnormality
  definition: >-
    Disease of the paranasal sinuses or nasal cavity.
  synonyms: [sinus disease]
  criticality: 5
  children:
  - id: sinus_mucosal_thickening
    name: Sinus mucosal thickening
    definition: >-
      A lining 3 mm thick or more in any sinus that still holds air. Not a fluid level, a
      dome-shaped cyst, or the nasal cycle.
    synonyms: [mucosal disease, sinusitis, paranasal sinus disease,
      maxillary sinus mucosal thickening, ethmoid mucosal thickening, sphenoid mucosal thickening]
    criticality: 1
    side: true
  - id: sinus_fluid_level
    name: Sinus fluid level
    definition: >-
      A level or frothy secretions of water density in a sinus. Not dense fluid after trauma
      (haemosinus), or a convex cyst.
    synonyms: [acute sinusitis, air-fluid level]
    criticality: 2
    side: true
  - id: complete_sinus_opacification
    name: Complete sinus opacification
    definition: >-
      A sinus or group of ethmoid cells of normal size holds no air. Not an undeveloped sinus, an
      expanded one (mucocele), or one with destroyed walls.
    synonyms: [opacified sinus]
    criticality: 2
    side: true
  - id: chronic_sinusitis
    name: Chronic sinusitis
    definition: >-
      Thick, sclerotic sinus walls round a diseased lining. Not mucosal thickening with normal bone,
      or fibrous dysplasia.
    synonyms: [sinus osteitis, sinus wall thickening]
    criticality: 1
    side: true
  - id: haemosinus
    name: Haemosinus
    definition: >-
      Fluid over about 45 HU in a sinus after trauma. Look for the fracture. Not dense secretions
      within a chronically diseased sinus.
    synonyms: [sinus blood, hemosinus]
    criticality: 3
    side: true
  - id: hyperdense_sinus_contents
    name: Hyperdense sinus contents
    definition: >-
      Without trauma, dense or calcified material in the middle of a diseased sinus. Not layered
      blood after injury, or an osteoma.
    synonyms: [fungal ball, allergic fungal sinusitis, inspissated secretions]
    criticality: 2
    side: true
  - id: invasive_sinusitis
    name: Invasive sinusitis
    definition: >-
      Sinus disease with stranding of the fat beyond its walls, or fresh erosion, typically in a
      diabetic or immunosuppressed patient. Not smooth remodelling, or stranding from a fracture.
    synonyms: [invasive fungal sinusitis, mucormycosis]
    criticality: 5
    side: true
  - id: sinus_retention_cyst_or_polyp
    name: Sinus retention cyst or polyp
    definition: >-
      A smooth dome of fluid or soft tissue on the wall of an aerated sinus. Not a flat or concave
      fluid level, or a cyst round a tooth.
    synonyms: [mucous retention cyst]
    criticality: 1
    side: true
  - id: sinonasal_polyposis
    name: Sinonasal polyposis
    definition: >-
      Lobulated soft tissue in the nasal cavity that extends from the sinuses and widens their
      openings. Not swollen turbinates, or a mass that destroys bone.
    synonyms: [nasal polyps, antrochoanal polyp]
    criticality: 2
    side: true
  - id: sinus_mucocele
    name: Sinus mucocele
    definition: >-
      An airless sinus that is expanded, with smoothly thinned walls. Not an opaque sinus of normal
      size, or ragged destruction.
    synonyms: [mucocele, mucocoele]
    criticality: 3
    side: true
    mask: true
    codes: [RADLEX:RID3955]
  - id: sinonasal_mass
    name: Sinonasal mass
    definition: >-
      Soft tissue in the nose or a sinus, usually on one side, that destroys bone or spreads beyond
      it. Not polyps on both sides, or a mucocele.
    synonyms: [sinonasal tumour, inverted papilloma]
    criticality: 4
    side: true
    mask: true
  - id: nasal_septal_deviation
    name: Nasal septal deviation
    definition: >-
      The septum or a spur lies 4 mm or more from the midline. The side is the one narrowed. Not a
      fresh septal fracture, or displacement by a mass.
    synonyms: [DNS, septal spur]
    criticality: 1
    side: true
- id: mastoid_and_ear_abnormality
  name: Mastoid and ear abnormality
  definition: >-
    Disease of the mastoid, middle ear or ear canal, other than fracture.
  synonyms: [temporal bone disease]
  criticality: 4
  children:
  - id: mastoid_opacification
    name: Mastoid opacification
    definition: >-
      Fluid or soft tissue in more than a few mastoid cells, with whole septa. Not a mastoid that
      never aerated, or loss of septa (coalescent).
    synonyms: [mastoid effusion, mastoid fluid, mastoid air cell opacification, mastoiditis]
    criticality: 2
    side: true
  - id: middle_ear_opacification
    name: Middle ear opacification
    definition: >-
      Fluid or soft tissue in the tympanic cavity, with no erosion. Not wax in the outer canal, or a
      mass that erodes the scutum or ossicles.
    synonyms: [otitis media, haemotympanum, middle ear effusion]
    criticality: 2
    side: true
  - id: coalescent_mastoiditis
    name: Coalescent mastoiditis
    definition: >-
      Opaque mastoid cells with loss of their septa or cortex, often with swelling behind the ear.
      Not fluid with whole septa, or a surgical cavity.
    synonyms: [acute mastoiditis with erosion]
    criticality: 4
    side: true
  - id: cholesteatoma
    name: Cholesteatoma
    definition: >-
      Rounded soft tissue in the attic or antrum that erodes the scutum, ossicles or tegmen. Not
      dependent fluid with no erosion.
    synonyms: [erosive middle ear mass]
    criticality: 3
    side: true
    mask: true
    codes: [RADLEX:RID3950]
  - id: sclerotic_mastoid
    name: Sclerotic mastoid
    definition: >-
      A mastoid of dense bone with few or no air cells. Not formed cells that hold fluid.
    synonyms: [underpneumatised mastoid]
    criticality: 1
    side: true
  - id: ossicular_disruption
    name: Ossicular disruption
    definition: >-
      The malleus, incus or stapes is displaced or parted from its neighbour on thin slices. Not
      erosion by a mass, a prosthesis, or blur on thick slices.
    synonyms: [ossicular dislocation]
    criticality: 3
    side: true
  - id: petrous_apex_lesion
    name: Petrous apex lesion
    definition: >-
      A lesion that expands or erodes the petrous apex. Not fatty marrow, or fluid in cells with
      whole septa.
    synonyms: [cholesterol granuloma, petrous apicitis]
    criticality: 3
    side: true
    mask: true
- id: orbital_abnormality
  name: Orbital abnormality
  definition: >-
    An abnormality of the globe or the orbital soft tissues.
  synonyms: [eye abnormality]
  criticality: 5
  children:
  - id: globe_abnormality
    name: Globe abnormality
    definition: >-
      An abnormality of the eyeball.
    synonyms: [ocular abnormality]
    criticality: 5
    children:
    - id: globe_rupture
      name: Globe rupture
      definition: >-
        After trauma, a globe with a broken or flattened outline, lost volume, gas within it or an
        altered anterior chamber. Not a small calcified globe, a smooth posterior bulge, or surgical
        gas.
      synonyms: [open globe, flat tyre sign]
      criticality: 5
      side: true
    - id: intraocular_haemorrhage
      name: Intraocular haemorrhage
      definition: >-
        Hazy or layered density within the vitreous or anterior chamber. Not silicone oil (uniform,
        about 100 HU, and floating), or the lens.
      synonyms: [vitreous haemorrhage, hyphaema, Terson syndrome, intraocular hemorrhage]
      criticality: 4
      side: true
      mask: true
    - id: retinal_or_choroidal_detachment
      name: Retinal or choroidal detachment
      definition: >-
        A V-shaped collection that meets at the optic disc, or lens-shaped collections along the
        wall that spare it. Not free vitreous blood, or a solid nodule.
      synonyms: [subretinal collection]
      criticality: 4
      side: true
    - id: lens_dislocation
      name: Lens dislocation
      definition: >-
        The lens is tilted, off centre or lying in the vitreous. Not a thin implant in the normal
        place, or a turned eye.
      synonyms: [ectopia lentis, lens subluxation]
      criticality: 4
      side: true
    - id: phthisis_bulbi
      name: Phthisis bulbi
      definition: >-
        A small, misshapen, thick-walled globe, usually calcified. Not a fresh rupture, or a
        prosthesis.
      synonyms: [shrunken globe]
      criticality: 1
      side: true
      codes: [RADLEX:RID5170]
    - id: ocular_calcification
      name: Ocular calcification
      definition: >-
        A speck or plaque of calcium in the wall of a globe of normal size. Not a foreign body, a
        calcified trochlea, or calcium within a mass.
      synonyms: [optic disc drusen, scleral plaque]
      criticality: 1
      side: true
  - id: retrobulbar_haemorrhage
    name: Retrobulbar haemorrhage
    definition: >-
      After trauma or surgery, streaky or confluent blood behind the orbital septum, within the fat
      or along a wall. Not swelling of the lids alone, or stranding from infection.
    synonyms: [orbital haematoma, subperiosteal orbital haematoma, retrobulbar hemorrhage]
    criticality: 5
    side: true
    mask: true
  - id: orbital_emphysema
    name: Orbital emphysema
    definition: >-
      Gas within the orbit behind the septum. Look for a fracture into a sinus. Not air trapped
      beneath the lids.
    synonyms: [orbital gas]
    criticality: 3
    side: true
  - id: extraocular_muscle_herniation
    name: Extraocular muscle herniation
    definition: >-
      A rectus muscle is kinked at, or passes through, a fracture of the orbital wall. Not
      herniation of fat alone.
    synonyms: [extraocular muscle entrapment, trapdoor fracture]
    criticality: 5
    side: true
    codes: [RADLEX:RID4649]
  - id: proptosis
    name: Proptosis
    definition: >-
      The front of the globe lies over 21 mm ahead of the line between the lateral orbital rims, or
      over 2 mm ahead of its fellow. Not asymmetry from head tilt, or a sunken other eye.
    synonyms: [exophthalmos]
    criticality: 3
    side: true
  - id: orbital_cellulitis
    name: Orbital cellulitis
    definition: >-
      Without trauma, stranding or a collection behind the orbital septum, often beside ethmoid
      disease. Not swelling in front of the septum alone.
    synonyms: [postseptal cellulitis, orbital abscess]
    criticality: 4
    side: true
  - id: orbital_mass
    name: Orbital mass
    definition: >-
      A discrete soft-tissue lesion in the orbit, globe, optic nerve or lacrimal gland. Not an
      enlarged muscle or vein, or a haematoma.
    synonyms: [lacrimal gland mass, intraocular mass]
    criticality: 3
    side: true
    mask: true
  - id: extraocular_muscle_enlargement
    name: Extraocular muscle enlargement
    definition: >-
      One or more muscle bellies are clearly thickened on coronal images. Not a muscle cut
      obliquely, or one bruised beside a fracture.
    synonyms: [thyroid eye disease, orbital myositis]
    criticality: 2
    side: true
  - id: optic_nerve_sheath_distension
    name: Optic nerve sheath distension
    definition: >-
      The sheath is over 6 mm wide at 3 mm behind the globe, with or without a flattened sclera. Not
      a mass of the nerve or sheath.
    synonyms: [ONSD, papilloedema]
    criticality: 3
    side: true
  - id: dilated_superior_ophthalmic_vein
    name: Dilated superior ophthalmic vein
    definition: >-
      The vein is over 3 mm wide on coronal images. Not the superior rectus muscle or the ophthalmic
      artery.
    synonyms: [SOV enlargement]
    criticality: 3
    side: true
- id: scalp_and_soft_tissue_abnormality
  name: Scalp and soft tissue abnormality
  definition: >-
    An abnormality of the scalp, face or upper neck.
  synonyms: [extracranial soft tissue]
  criticality: 4
  children:
  - id: scalp_haematoma
    name: Scalp haematoma
    definition: >-
      Focal dense swelling or a collection in the scalp after injury. Not expected swelling over a
      recent operation, or a rounded cyst.
    synonyms: [subgaleal haematoma, cephalohaematoma, scalp swelling, scalp hematoma,
      soft tissue swelling, scalp contusion]
    criticality: 2
    side: true
    mask: true
  - id: scalp_laceration
    name: Scalp laceration
    definition: >-
      A break in the skin of the scalp, often with gas along it or staples over it. Not a surgical
      incision, or a skin fold.
    synonyms: [scalp wound]
    criticality: 2
    side: true
  - id: facial_or_periorbital_swelling
    name: Facial or periorbital swelling
    definition: >-
      Thickening, stranding or blood in the lids or face, in front of the orbital septum. Not change
      behind the septum, or swelling of the scalp.
    synonyms: [preseptal swelling, periorbital haematoma, preseptal cellulitis]
    criticality: 2
    side: true
  - id: soft_tissue_gas
    name: Soft tissue gas
    definition: >-
      Gas in the scalp, face or deep spaces, beyond the edge of any wound. Not air in the mouth,
      ear, hair or dressings.
    synonyms: [subcutaneous emphysema]
    criticality: 2
    side: true
  - id: benign_scalp_lesion
    name: Benign scalp lesion
    definition: >-
      A smooth lesion of fluid or fat, or a calcified nodule, beneath the skin, with clean fat round
      it. Not a haematoma, or a lesion that invades skin or bone.
    synonyms: [sebaceous cyst, pilar cyst, scalp lipoma]
    criticality: 1
    side: true
    mask: true
  - id: scalp_or_facial_mass
    name: Scalp or facial mass
    definition: >-
      A solid or irregular lesion of the scalp, face or a salivary gland. Not a smooth cyst or
      lipoma, a haematoma, or a small node with a fatty hilum.
    synonyms: [skin tumour, parotid mass]
    criticality: 3
    side: true
    mask: true
  - id: soft_tissue_abscess
    name: Soft tissue abscess
    definition: >-
      A walled fluid collection with stranding round it, with or without gas, outside the skull and
      orbit. Not a fresh haematoma, or a bland collection of CSF after surgery.
    synonyms: [scalp abscess, wound infection]
    criticality: 3
    side: true
    mask: true
  - id: nasopharyngeal_mass
    name: Nasopharyngeal mass
    definition: >-
      Asymmetric soft tissue that fills a lateral recess or invades the fat or bone beside the
      nasopharynx. Not symmetrical adenoids, secretions, or a small midline cyst.
    synonyms: [postnasal space mass]
    criticality: 4
    side: true
    mask: true
  - id: foreign_body
    name: Foreign body
    definition: >-
      Glass, metal, grit or wood within the scalp, face or orbit. Wood can look like gas with
      straight edges. Not a surgical device, jewellery, skin calcium, or an object inside the skull.
    synonyms: [FB, glass fragment, orbital foreign body]
    criticality: 3
    side: true
    mask: true
    codes: [RADLEX:RID5425, SCT:19227008]
- id: jaw_and_upper_neck_abnormality
  name: Jaw and upper neck abnormality
  definition: >-
    An abnormality of the teeth, jaw joints or upper cervical spine, where they are imaged.
  synonyms: [edge of scan finding]
  criticality: 5
  children:
  - id: dental_disease
    name: Dental disease
    definition: >-
      Lucency round a tooth's root, or a cavity in its crown. Not a healed socket, an unerupted
      tooth, or streaks from a filling.
    synonyms: [periapical lucency, caries]
    criticality: 1
    side: true
  - id: temporomandibular_dislocation
    name: Temporomandibular dislocation
    definition: >-
      The condyle lies in front of and above the articular eminence, leaving its fossa empty. Not
      normal travel with an open mouth, or a displaced fracture.
    synonyms: [TMJ dislocation]
    criticality: 3
    side: true
  - id: temporomandibular_arthritis
    name: Temporomandibular arthritis
    definition: >-
      A flattened, sclerotic or spurred condyle with a narrow joint. Not a fracture, or a
      destructive lesion.
    synonyms: [TMJ degeneration]
    criticality: 1
    side: true
  - id: upper_cervical_fracture
    name: Upper cervical fracture
    definition: >-
      A break in an imaged cervical vertebra. Not a corticated cleft in the arch of the atlas, or an
      os odontoideum.
    synonyms: [C1 fracture, C2 fracture, odontoid fracture, dens fracture]
    criticality: 5
    mask: true
  - id: craniocervical_malalignment
    name: Craniocervical malalignment
    definition: >-
      An atlantodental gap over 3 mm, parted occipital joints, or a dens that enters the foramen
      magnum. Not rotation in keeping with a turned head.
    synonyms: [atlantoaxial subluxation, basilar invagination]
    criticality: 5
- id: previous_surgery
  name: Previous surgery
  definition: >-
    Changes left by an operation. Tick any devices too.
  synonyms: [postoperative change]
  criticality: 3
  children:
  - id: craniotomy
    name: Craniotomy
    definition: >-
      A flap of the patient's own bone has been cut and put back, usually with small plates. Not a
      fracture, an open defect, or an artificial plate.
    synonyms: [bone flap]
    criticality: 1
    side: true
  - id: craniectomy
    name: Craniectomy
    definition: >-
      Part of the skull has been removed and not replaced. Not a burr hole, a destructive lesion, or
      a defect covered by a lucent implant.
    synonyms: [decompressive craniectomy, hemicraniectomy]
    criticality: 2
    side: true
  - id: cranioplasty
    name: Cranioplasty
    definition: >-
      A skull defect is covered by mesh, acrylic or another implant. Not a flap of the patient's own
      bone, or a burr hole cover.
    synonyms: [skull implant, titanium mesh]
    criticality: 1
    side: true
  - id: burr_hole
    name: Burr hole
    definition: >-
      A round, straight-sided surgical hole up to about 15 mm, away from any flap. Not a parietal
      foramen, or a lytic lesion.
    synonyms: [twist drill hole, trephination]
    criticality: 1
    side: true
  - id: resection_cavity
    name: Resection cavity
    definition: >-
      A defect in the brain, beneath a surgical opening, where tissue has been removed. Not an
      infarct or cyst with no surgical path to it.
    synonyms: [surgical cavity, lobectomy]
    criticality: 2
    side: true
    mask: true
  - id: postoperative_extra_axial_collection
    name: Postoperative extra-axial collection
    definition: >-
      A thin layer of fluid, blood or gas directly beneath a flap or implant, with no mass effect.
      Not a collection that presses on the brain or spreads beyond the flap, which is labelled by
      its compartment.
    synonyms: [subflap collection]
    criticality: 3
    side: true
    mask: true
  - id: pseudomeningocele
    name: Pseudomeningocele
    definition: >-
      A collection of CSF density that bulges outward from a surgical defect. Not a dense haematoma,
      herniated brain, or an abscess.
    synonyms: [subgaleal CSF collection]
    criticality: 3
    side: true
    mask: true
  - id: sunken_skin_flap
    name: Sunken skin flap
    definition: >-
      The scalp over a craniectomy is deeply concave and displaces the brain inward. Not a flat or
      slightly concave flap with no displacement.
    synonyms: [syndrome of the trephined, paradoxical herniation]
    criticality: 3
    side: true
  - id: transsphenoidal_surgery
    name: Transsphenoidal surgery
    definition: >-
      A defect of the front wall of the sphenoid sinus and the sellar floor, often packed with fat.
      Not erosion by a mass, or sinus surgery that leaves the sella whole.
    synonyms: [pituitary surgery]
    criticality: 1
  - id: sinus_surgery
    name: Sinus surgery
    definition: >-
      Smooth surgical openings into the sinuses, with missing uncinate processes, ethmoid septa or
      turbinates. Not an accessory ostium, or destruction by disease.
    synonyms: [FESS, antrostomy, ethmoidectomy]
    criticality: 1
    side: true
  - id: mastoidectomy
    name: Mastoidectomy
    definition: >-
      A smooth cavity where the mastoid cortex and cells have been drilled away. Not ragged erosion
      by infection or cholesteatoma.
    synonyms: [mastoid cavity]
    criticality: 1
    side: true
  - id: lens_replacement
    name: Lens replacement
    definition: >-
      The natural lens is absent or replaced by a thin line. Not a lens displaced into the vitreous.
    synonyms: [pseudophakia, IOL, cataract surgery, lens implant]
    criticality: 1
    side: true
  - id: other_eye_surgery
    name: Other eye surgery
    definition: >-
      A band round the globe, oil or gas placed within it, a drainage plate, or an artificial eye.
      Not vitreous blood, a shrunken natural globe, or a lens implant alone.
    synonyms: [scleral buckle, silicone oil, prosthetic eye, glaucoma drain]
    criticality: 1
    side: true
- id: device
  name: Device
  definition: >-
    Something placed in or passing through the head, or a fault in it.
  synonyms: [hardware, implant]
  criticality: 5
  children:
  - id: csf_and_pressure_device
    name: CSF and pressure device
    definition: >-
      A device that drains fluid or measures pressure.
    synonyms: [drain or shunt]
    criticality: 2
    children:
    - id: ventricular_shunt
      name: Ventricular shunt
      definition: >-
        A ventricular catheter joined to a valve and tubing that run beneath the scalp toward the
        neck. Not a catheter that leaves through the skin, or one that ends in a reservoir.
      synonyms: [VP shunt, ventriculoperitoneal shunt, CSF shunt]
      criticality: 2
      side: true
      mask: true
    - id: external_ventricular_drain
      name: External ventricular drain
      definition: >-
        A catheter that runs from a ventricle out through the scalp, with no valve. Not a buried
        shunt, or a thin probe that ends in brain.
      synonyms: [EVD]
      criticality: 2
      side: true
      mask: true
    - id: ventricular_reservoir
      name: Ventricular reservoir
      definition: >-
        A ventricular catheter that ends in a dome beneath the scalp, with no further tubing. Not a
        shunt valve with tubing beyond it.
      synonyms: [Ommaya reservoir, Rickham reservoir]
      criticality: 1
      side: true
    - id: subdural_or_wound_drain
      name: Subdural or wound drain
      definition: >-
        A tube whose tip lies in the subdural, epidural or subgaleal space. Not a ventricular
        catheter, or shunt tubing on its way to the neck.
      synonyms: [subdural drain, subgaleal drain]
      criticality: 2
      side: true
    - id: intracranial_pressure_monitor
      name: Intracranial pressure monitor
      definition: >-
        A fine probe that passes through a bolt or small hole and ends in the brain. Not a wider
        catheter that enters a ventricle.
      synonyms: [ICP bolt, ICP probe]
      criticality: 2
      side: true
      codes: [RADLEX:RID5446]
  - id: vascular_device
    name: Vascular device
    definition: >-
      An implant that treats an intracranial vessel.
    synonyms: [neurovascular implant]
    criticality: 2
    children:
    - id: aneurysm_clip
      name: Aneurysm clip
      definition: >-
        A small metal clip with blades beside a basal artery, with a craniotomy. Not a rounded ball
        of coils, or a plate on the skull.
      synonyms: [clipped aneurysm]
      criticality: 2
      side: true
      codes: [RADLEX:RID5608]
    - id: embolisation_coil
      name: Embolisation coil
      definition: >-
        A compact, very dense ball within an aneurysm or vessel, with heavy streaks. Not a clip, a
        branching cast, or a bullet.
      synonyms: [coiled aneurysm, coil mass, embolization coil]
      criticality: 2
      side: true
      codes: [RADLEX:RID5619, SCT:102314001]
    - id: intracranial_stent
      name: Intracranial stent
      definition: >-
        A fine, regular tube of mesh along an artery or venous sinus. Not irregular wall calcium.
      synonyms: [flow diverter, venous sinus stent]
      criticality: 2
      side: true
    - id: liquid_embolic_material
      name: Liquid embolic material
      definition: >-
        A very dense branching cast within vessels or a malformation. Not specks of calcium in an
        untreated malformation, or coils.
      synonyms: [Onyx, glue cast]
      criticality: 2
      side: true
  - id: neurostimulator_electrode
    name: Neurostimulator electrode
    definition: >-
      A lead with metal contacts within or on the brain. Not a hollow catheter, or a pressure probe.
    synonyms: [DBS, deep brain stimulator, subdural grid, depth electrode]
    criticality: 1
    side: true
  - id: hearing_implant
    name: Hearing implant
    definition: >-
      A receiver or anchor in the bone behind the ear, with or without an electrode in the cochlea.
      Not a removable hearing aid, or a shunt valve.
    synonyms: [cochlear implant, BAHA]
    criticality: 1
    side: true
  - id: fixation_hardware
    name: Fixation hardware
    definition: >-
      Plates, screws or wires that fix the face, jaw or upper spine. Not the small plates of a
      craniotomy, or dental work.
    synonyms: [ORIF, facial plates, occipitocervical fusion]
    criticality: 1
    side: true
  - id: airway_or_gastric_tube
    name: Airway or gastric tube
    definition: >-
      A tube that passes through the nose or mouth into the pharynx. Not tubing that lies outside
      the patient.
    synonyms: [ETT, NGT, endotracheal tube, nasogastric tube]
    criticality: 1
  - id: misplaced_or_broken_device
    name: Misplaced or broken device
    definition: >-
      A device whose tip misses its target, or that is broken, parted, coiled or has moved. Tick the
      device too. Not the normally lucent part of a valve.
    synonyms: [malpositioned catheter, shunt disconnection, hardware failure]
    criticality: 4
    side: true
  - id: intracranial_foreign_body
    name: Intracranial foreign body
    definition: >-
      A projectile or other non-surgical object inside the skull. Not a clip or coil, calcium, or a
      fragment of the patient's own bone.
    synonyms: [bullet, gunshot wound, penetrating injury]
    criticality: 5
    side: true
    mask: true
- id: artefact_or_limitation
  name: Artefact or limitation
  definition: >-
    Something that hinders reading. Tick it only if it could hide or mimic a finding.
  synonyms: [artifact, image quality, artifact or limitation]
  criticality: 2
  children:
  - id: motion_artefact
    name: Motion artefact
    definition: >-
      Blur, doubled edges or steps between slices, caused by movement, that obscure anatomy. Not
      streaks from metal, or a true step in bone with swelling over it.
    synonyms: [movement artefact, motion related artifact, motion artifact]
    criticality: 1
    codes: [RADLEX:RID11423]
  - id: metal_artefact
    name: Metal artefact
    definition: >-
      Bright and dark streaks that spread from metal and obscure the brain or orbits. Not bands
      between dense bones, or streaks confined to the mouth.
    synonyms: [streak artefact, dental artefact, metal artifact]
    criticality: 1
    codes: [RADLEX:RID11334]
  - id: beam_hardening_artefact
    name: Beam hardening artefact
    definition: >-
      Dark bands between thick bones, or a bright rim beneath the vault, worse than is usual. Not a
      lesion that keeps its shape in every plane, or streaks from metal.
    synonyms: [Hounsfield bar, posterior fossa artefact, beam hardening artifact]
    criticality: 1
    codes: [RADLEX:RID11327]
  - id: partial_volume_artefact
    name: Partial volume artefact
    definition: >-
      A false density where one slice spans bone or CSF as well as brain, close enough to a lesion
      to mislead. Not a lesion that persists on thin slices or in another plane.
    synonyms: [volume averaging, partial volume artifact]
    criticality: 1
  - id: ring_artefact
    name: Ring artefact
    definition: >-
      Rings or arcs centred on the scanner's axis, which ignore anatomy. Not a ring-shaped lesion
      away from the axis.
    synonyms: [detector artefact, ring artifact]
    criticality: 1
  - id: excess_noise
    name: Excess noise
    definition: >-
      Mottle that hides the grey-white junction even on thick slabs. Not the usual grain of thin
      slices or a bone kernel.
    synonyms: [photon starvation, grainy images]
    criticality: 1
  - id: incomplete_coverage
    name: Incomplete coverage
    definition: >-
      Part of the brain, between the foramen magnum and the vertex, lies outside the images. Not
      omission of the face or neck alone.
    synonyms: [truncated scan, vertex not included]
    criticality: 2
  - id: residual_contrast
    name: Residual contrast
    definition: >-
      Dense vessels and dura, or stained brain, from contrast given for an earlier test or
      procedure. Not blood, or one dense thrombosed vessel.
    synonyms: [retained contrast, contrast staining]
    criticality: 2
