"""The paper's attention network learns an oscillator."""

from sequence_records import channels, event

import swaylab


def test_attention_network_learns_from_records_of_unequal_length():
    train = [event(0, 120), event(1, 100, 0.5), event(2, 120, 2.0), event(3, 90), event(4, 120)]
    method = swaylab.SequenceNetwork(preset="sa-phy-gru", epochs=120)
    fit = swaylab.fit(None, train, channels(), test=event(9), method=method)
    assert min(score.r2 for score in fit.scores if score.split == "test") > 0.9
