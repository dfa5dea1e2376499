"""Reads a trace with Perfetto's published schema, and prints its samples and its counters as JSON."""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

from google.protobuf.unknown_fields import UnknownFieldSet
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace


def check_known(message):
    if len(UnknownFieldSet(message)):
        raise SystemExit(f"a field is not in the schema: {message}")
    for field, value in message.ListFields():
        for part in () if not field.message_type else [value] if hasattr(value, "ListFields") else value:
            check_known(part)


def main():
    trace = Trace.FromString(Path(sys.argv[1]).read_bytes())
    sequences, tracks, threads = {}, {}, {}
    samples, counters, times = defaultdict(Counter), Counter(), []
    for packet in trace.packet:
        check_known(packet)
        if packet.sequence_flags & packet.SEQ_INCREMENTAL_STATE_CLEARED:
            sequences[packet.trusted_packet_sequence_id] = {
                "event": packet.trace_packet_defaults.perf_sample_defaults.timebase.name
            }
        known = sequences[packet.trusted_packet_sequence_id]
        for field, entries in packet.interned_data.ListFields():
            known.update({(field.name, entry.iid): entry for entry in entries})
        if packet.HasField("track_descriptor"):
            tracks[packet.track_descriptor.uuid] = packet.track_descriptor
            threads[packet.track_descriptor.thread.tid] = packet.track_descriptor.thread.thread_name
        if packet.HasField("perf_sample"):
            frames = [
                known["frames", iid]
                for iid in known["callstacks", packet.perf_sample.callstack_iid].frame_ids
            ]
            paths = [
                known["mapping_paths", known["mappings", frame.mapping_id].path_string_ids[0]]
                for frame in frames
            ]
            names = [known["function_names", frame.function_name_id].str.decode() for frame in frames]
            samples[known["event"]][";".join([threads[packet.perf_sample.tid], *names])] += len(paths) > 0
            times.append(packet.timestamp)
        if packet.track_event.type == packet.track_event.TYPE_COUNTER:
            track = tracks[packet.track_event.track_uuid]
            counters[track.name] += packet.track_event.counter_value * tracks[track.parent_uuid].HasField(
                "thread"
            )
    json.dump({"samples": samples, "counters": counters, "first": min(times), "last": max(times)}, sys.stdout)


main()
