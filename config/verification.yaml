# Verification across LibriSpeech's chapters, on the 44 speakers who are kept for evaluation.
# The other 69 are the background, and the only speakers on whom any setting was chosen.
name: verification
corpus:
  layout: librispeech
  subsets: &subsets [dev-clean, dev-other, test-clean]
  speakers: &evaluation [
    "61", "116", "174", "237", "652", "908", "1221", "1255", "1320", "1462", "1630", "1701",
    "1988", "1995", "2035", "2277", "2428", "2902", "2961", "3660", "3752", "3915", "4077",
    "4323", "4572", "4970", "5105", "5536", "5683", "5849", "5895", "6267", "6295", "6319",
    "6467", "6841", "6930", "7127", "7641", "7850", "8224", "8254", "8297", "8555"
  ]
background:
  layout: librispeech
  subsets: *subsets
  exclude_speakers: *evaluation
features: {raw: true} # HTK's own frames, with any offset and digital silence.
mixtures: [32]
systems: [ML, UBM, IVECTOR]
reference: UBM
verification: true
