// Reads an OTLP file with the OpenTelemetry Collector's own package, checks it, and prints it as JSON: for each
// metric, the weight of each stack, with its thread and labels in front as collapsed stacks have them.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pprofile"
)

func must(isSo bool, what string) {
	if !isSo {
		log.Fatal(what)
	}
}

func attributes(tables pprofile.ProfilesDictionary, indices []int32) (keys, values []string) {
	for _, index := range indices {
		attribute := tables.AttributeTable().At(int(index))
		keys = append(keys, tables.StringTable().At(int(attribute.KeyStrindex())))
		values = append(values, attribute.Value().AsString())
	}
	return
}

func stackOf(tables pprofile.ProfilesDictionary, sample pprofile.Sample) string {
	var frames []string
	for _, index := range tables.StackTable().At(int(sample.StackIndex())).LocationIndices().AsRaw() {
		location := tables.LocationTable().At(int(index))
		_, kinds := attributes(tables, location.AttributeIndices().AsRaw())
		for _, line := range location.Lines().All() {
			name := tables.StringTable().At(int(tables.FunctionTable().At(int(line.FunctionIndex())).NameStrindex()))
			if slices.Contains(kinds, "kernel") {
				name += "_[k]"
			} else if line.Line() > 0 {
				name += fmt.Sprint(":", line.Line())
			}
			frames = append(frames, name)
		}
	}
	thread := map[string]string{"thread.name": "unknown", "thread.id": "0"}
	keys, values := attributes(tables, sample.AttributeIndices().AsRaw())
	for i, key := range keys {
		if _, isThreads := thread[key]; isThreads {
			thread[key] = values[i]
		} else {
			frames = append(frames, "["+key+"="+values[i]+"]")
		}
	}
	frames = append(frames, "["+thread["thread.name"]+" tid="+thread["thread.id"]+"]")
	slices.Reverse(frames)
	return strings.Join(frames, ";")
}

func main() {
	bytes, err := os.ReadFile(os.Args[1])
	must(err == nil, fmt.Sprint(err))
	all, err := (&pprofile.ProtoUnmarshaler{}).UnmarshalProfiles(bytes)
	must(err == nil, fmt.Sprint(err))
	tables, resource := all.Dictionary(), all.ResourceProfiles().At(0)
	must(tables.StringTable().At(0) == "" && tables.StackTable().At(0).LocationIndices().Len() == 0 &&
		tables.MappingTable().Len() == 1 && tables.LinkTable().Len() == 1, "a table does not start with its zero")
	metrics := map[string]map[string]int64{}
	for _, profile := range resource.ScopeProfiles().At(0).Profiles().All() {
		stacks, kind := map[string]int64{}, profile.SampleType()
		metrics[tables.StringTable().At(int(kind.TypeStrindex()))+"/"+tables.StringTable().At(int(kind.UnitStrindex()))] = stacks
		for _, sample := range profile.Samples().All() {
			times := sample.TimestampsUnixNano().AsRaw()
			must(len(times) == 0 || len(times) == sample.Values().Len(), "values and times do not pair up")
			for _, time := range times {
				must(time-uint64(profile.Time()) < profile.DurationNano(), "a time is outside its profile")
			}
			for _, value := range sample.Values().AsRaw() {
				stacks[stackOf(tables, sample)] += value
			}
		}
	}
	err = json.NewEncoder(os.Stdout).Encode(map[string]any{"resource": resource.Resource().Attributes().AsRaw(), "metrics": metrics})
	must(err == nil, fmt.Sprint(err))
}
