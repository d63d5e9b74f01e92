// RFC 9002 NewReno on whole frames, as a library. reno.c, reno.rs and reno.py are the same.
package main

// #include "cubicheck_controller.h"
import "C"

import (
	"math"
	"runtime/cgo"
	"unsafe"
)

type reno struct {
	mss, cwnd, ssthresh, recoveryStart, bytesAcked C.int64_t
}

// §7.3.2
func (r *reno) onCongestion(now C.int64_t, packets []C.cubicheck_packet) {
	if len(packets) == 0 || packets[len(packets)-1].sent_at <= r.recoveryStart {
		return
	}
	r.cwnd /= 2
	if r.cwnd < 2*r.mss {
		r.cwnd = 2 * r.mss
	}
	r.ssthresh, r.recoveryStart, r.bytesAcked = r.cwnd, now, 0
}

// §7.3.1 and §7.3.3
func (r *reno) onAcked(packet C.cubicheck_packet) {
	if packet.sent_at <= r.recoveryStart {
		return
	}
	if r.cwnd < r.ssthresh {
		r.cwnd += packet.bytes
	} else if r.bytesAcked += packet.bytes; r.bytesAcked >= r.cwnd {
		r.bytesAcked -= r.cwnd
		r.cwnd += r.mss
	}
}

//export goOnEvent
func goOnEvent(self C.uintptr_t, event *C.cubicheck_event) {
	r := cgo.Handle(self).Value().(*reno)
	packets := unsafe.Slice(event.packets, event.packet_count)
	if event.kind == C.CUBICHECK_LOSS || event.marked != 0 {
		r.onCongestion(event.now, packets)
	}
	r.onCongestion(event.now, unsafe.Slice(event.lost, event.lost_count))
	if event.persistent_congestion != 0 { // §7.6.2
		r.cwnd, r.recoveryStart = 2*r.mss, C.CUBICHECK_UNSET
	}
	if event.kind == C.CUBICHECK_FRAME && event.app_limited == 0 { // §7.8
		for _, packet := range packets {
			r.onAcked(packet)
		}
	}
}

//export goCreate
func goCreate(connection *C.cubicheck_connection) C.uintptr_t {
	r := &reno{connection.mss, connection.initial_window, math.MaxInt64, C.CUBICHECK_UNSET, 0}
	return C.uintptr_t(cgo.NewHandle(r))
}

var phase, slowStart, avoidance = C.CString("phase"), C.CString("slow start"), C.CString("avoidance")

//export goObserve
func goObserve(self C.uintptr_t, state *C.cubicheck_state) {
	r := cgo.Handle(self).Value().(*reno)
	state.cwnd, state.ssthresh, state.recovery_start = r.cwnd, r.ssthresh, r.recoveryStart
	if r.cwnd < r.ssthresh {
		C.cubicheck_show(state, phase, slowStart, 0)
	} else {
		C.cubicheck_show(state, phase, avoidance, 0)
	}
}

//export goDestroy
func goDestroy(self C.uintptr_t) { cgo.Handle(self).Delete() }

func main() {}
