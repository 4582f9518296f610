package engine

import (
	"runtime"
	"runtime/metrics"
	"sync"
)

// Go lets garbage grow as large as the live heap, which in a large fit is mostly one matrix. That holds no pointers, so
// a collection is cheap, and a search asks for one long before then.

// mostGarbage is how many bytes may be allocated between collections.
const mostGarbage = 12 << 20

var collecting sync.Mutex

// collectGarbage runs the collector if it is due, unless the program's own heap would make that dear.
func collectGarbage() {
	if !collecting.TryLock() {
		return
	}
	defer collecting.Unlock()
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(samples)
	held, live, pointers := samples[0].Value.Uint64(), samples[1].Value.Uint64(), samples[2].Value.Uint64()
	if held > live+max(mostGarbage, 2*pointers) {
		runtime.GC()
	}
}
