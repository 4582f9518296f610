package harness

import (
	"net"
	"sync"
	"time"
)

// delay relays each connection on front to a target, and holds every byte back for a time in each
// direction. It limits no bandwidth. It returns once front is closed and its connections have ended.
func delay(front net.Listener, target string, by time.Duration) {
	var relays sync.WaitGroup
	defer relays.Wait()
	for {
		near, err := front.Accept()
		if err != nil {
			return
		}
		relays.Go(func() { Forward(near, target, by) })
	}
}

// Forward joins a connection to a new one to a target, with a delay in each direction, and closes both at the end.
func Forward(near net.Conn, target string, by time.Duration) {
	defer near.Close()
	far, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer far.Close()
	var directions sync.WaitGroup
	directions.Go(func() { relay(near, far, by) })
	relay(far, near, by)
	directions.Wait()
}

func relay(from, to net.Conn, by time.Duration) {
	type parcel struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan parcel, 1<<12)
	go func() {
		defer close(inFlight)
		buffer := make([]byte, 256<<10)
		for {
			n, err := from.Read(buffer)
			inFlight <- parcel{append([]byte(nil), buffer[:n]...), time.Now().Add(by)}
			if err != nil {
				return
			}
		}
	}()
	for p := range inFlight {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // the other direction meets the same failure, and ends the relay
	}
	_ = to.(*net.TCPConn).CloseWrite()
}
