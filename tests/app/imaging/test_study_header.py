from datetime import date

from pydicom import Dataset

from app.imaging.study_header import StudyHeader


def item(**fields):
    dataset = Dataset()
    dataset.update(fields)
    return dataset


def test_identifiers_are_found_inside_sequences():
    original = item(PatientName="Before^Anna", PatientID="77001", PatientBirthDate="19570314")
    request = item(
        AccessionNumber="REQ-5",
        RequestedProcedureID="RP123456",
        ScheduledProcedureStepID="CT HEAD",
        ScheduledPerformingPhysicianName="Stone^Ada",
    )
    dataset = item(
        PatientName="ANON17",
        OriginalAttributesSequence=[item(ModifiedAttributesSequence=[original])],
        RequestAttributesSequence=[request],
    )
    header = StudyHeader.read(dataset)
    assert header.patient_names == {"ANON17", "Before^Anna"}
    assert header.names == {"ANON17", "Before^Anna", "Stone^Ada"}
    assert header.codes == {"77001", "REQ-5", "RP123456"}
    assert header.birth_dates == {date(1957, 3, 14)}
