"""A worker obeys its signals, whatever state its surroundings are in."""

import fcntl
import os
import signal

from stream.kit import delivered, numbered


def test_sighup_is_logged_and_the_worker_goes_on(kafka, fleet):
    source, sink = kafka.topics()
    worker = fleet.start(source, sink).wait_ready()
    worker.process.send_signal(signal.SIGHUP)
    worker.wait_log("SIGHUP")
    kafka.produce(source, numbered(3))
    worker.wait_for(lambda: delivered(worker) == 3, "results")
    assert worker.stop().log.count("SIGHUP") == 1


def test_a_full_standard_error_does_not_keep_a_worker_from_stopping(kafka, fleet):
    source, sink = kafka.topics()
    reader, writer = os.pipe()
    try:
        worker = fleet.start(source, sink, stderr=writer).wait_ready()
        os.read(reader, 1 << 20)
        os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
        kafka.produce(source, [*numbered(3), "{broken"])  # The dead letter is logged, which blocks the Kafka thread.
        kafka.read(sink + ".dlq", at_least=1)
        worker.process.terminate()
        worker.wait(0, timeout=20)
    finally:
        os.close(reader)
        os.close(writer)
    assert kafka.committed(f"headtail.{sink}", source) == {0: 4}
