# Both papers across sessions, as YOHO's protocol is: whole chapters of LibriSpeech enrol or test.
# The three subsets are downloaded. For a copy of your own, add --config "corpus={path: FOLDER}".
name: sessions
corpus:
  layout: librispeech
  subsets: [dev-clean, dev-other, test-clean]
  least_sessions: 2 # 88 of the 113 speakers.
features: {raw: true} # HTK's own frames, with any offset and digital silence.
mixtures: [16, 32]
systems: [ML, MAP, FUZZY-MAP, ALPHA]
breakdown: [seconds]
sweeps:
  - name: seeds
    vary: {mixtures: [16, 32], seed: [0, 1, 2, 3, 4]}
