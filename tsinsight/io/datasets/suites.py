"""Named lists of datasets from the UCR archive. "quick" is a subset of "classic"."""

_QUICK = """
    Adiac CBF ChlorineConcentration DiatomSizeReduction ECG200 ECGFiveDays FacesUCR FiftyWords Fish GunPoint
    ItalyPowerDemand MedicalImages MoteStrain OSULeaf Plane SonyAIBORobotSurface1 SonyAIBORobotSurface2 SwedishLeaf
    Symbols SyntheticControl Trace TwoLeadECG TwoPatterns Wafer WordSynonyms
"""
_OTHERS = """
    Beef Car CinCECGTorso Coffee FaceFour Haptics InlineSkate Lightning2 Lightning7 Mallat OliveOil
"""

SUITES: dict[str, tuple[str, ...]] = {
    "classic": tuple(sorted((_QUICK + _OTHERS).split())),
    "quick": tuple(_QUICK.split()),
}
