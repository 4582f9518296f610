package wire

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"
)

var trio = []string{"north", "south", "east"}

// everyone runs a function at each party, closes its mesh, and returns what each Close said.
func everyone(meshes []*Mesh, run func(self int, m *Mesh)) []error {
	errs := make([]error, len(meshes))
	var parties errgroup.Group
	for self, m := range meshes {
		parties.Go(func() error {
			run(self, m)
			errs[self] = m.Close()
			return nil
		})
	}
	_ = parties.Wait()
	return errs
}

func TestLargeMessagesCrossInOrder(t *testing.T) {
	sizes := []int{0, 1, chunkSize, chunkSize + 1, 9 * chunkSize, 0}
	errs := everyone(InMemory(t.Context(), trio[:2]), func(self int, m *Mesh) {
		for i, size := range sizes {
			_ = m.Send(1-self, bytes.Repeat([]byte{byte(self + i)}, size))
		}
		for i, size := range sizes {
			got, err := m.Receive(1 - self)
			if err != nil || !bytes.Equal(got, bytes.Repeat([]byte{byte(1 - self + i)}, size)) {
				t.Errorf("message %d: %d bytes, error %v", i, len(got), err)
			}
		}
		if want := (Stats{Bytes: 11*chunkSize + 2, Rounds: 1}); m.Stats() != want {
			t.Errorf("stats %+v, want %+v", m.Stats(), want)
		}
	})
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestRoundsCountTheLongestChain(t *testing.T) {
	meshes := InMemory(t.Context(), trio)
	everyone(meshes, func(self int, m *Mesh) {
		if self > 0 {
			_, _ = m.Receive(self - 1)
		}
		_ = m.Send((self+1)%3, nil)
		if self == 0 {
			_, _ = m.Receive(2)
		}
	})
	if got := meshes[0].Stats().Rounds; got != 3 {
		t.Fatalf("a message round a ring of three took %d rounds", got)
	}
}

func TestALongComputationIsNotAStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		errs := everyone(InMemory(t.Context(), trio[:2]), func(self int, m *Mesh) {
			if self == 0 {
				time.Sleep(24 * time.Hour)
				_ = m.Send(1, nil)
			} else if _, err := m.Receive(0); err != nil {
				t.Error(err)
			}
		})
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
	})
}

func TestEveryoneHearsWhoIsBlamed(t *testing.T) {
	errs := everyone(InMemory(t.Context(), trio), func(self int, m *Mesh) {
		if self == 0 {
			_ = m.Blame(2, "misbehaved")
		}
		<-m.Context().Done()
	})
	for self, err := range errs {
		if err == nil || err.Error() != "east misbehaved" {
			t.Errorf("%s got %v", trio[self], err)
		}
	}
}

func TestALocalCauseStaysLocal(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	north, south := NewMesh(ctx, 0, trio[:2], time.Minute), NewMesh(t.Context(), 1, trio[:2], time.Minute)
	near, far := net.Pipe()
	north.Attach(1, near)
	south.Attach(0, far)
	cancel(errors.New("row 7 holds a secret"))
	errs := everyone([]*Mesh{north, south}, func(_ int, m *Mesh) { <-m.Context().Done() })
	if errs[1] == nil || errs[1].Error() != "north was stopped" {
		t.Fatalf("south got %v", errs[1])
	}
}

func frame(kind byte, size uint32, payload string) []byte {
	return append(binary.LittleEndian.AppendUint32([]byte{kind, 0, 0, 0, 0}, size), payload...)
}

// against returns the fault that north reports when south sends these bytes and then goes quiet.
func against(t *testing.T, sent []byte, hangUp bool) error {
	m := NewMesh(t.Context(), 0, trio[:2], time.Minute)
	near, far := net.Pipe()
	m.Attach(1, near)
	go io.Copy(io.Discard, far) //nolint:errcheck // It ends when north hangs up.
	go func() {
		_, _ = far.Write(sent)
		if hangUp {
			far.Close()
		}
	}()
	for {
		if _, err := m.Receive(1); err != nil {
			return m.Close()
		}
	}
}

func TestABadPeerIsNamed(t *testing.T) {
	chunk := strings.Repeat("x", chunkSize)
	for _, c := range []struct {
		name, want string
		sent       []byte
		hangUp     bool
	}{
		{"silent", "south stalled", nil, false},
		{"silent within a message", "south stalled", frame(kindMessage, 9, "half"), false},
		{"dead", "south went away", nil, true},
		{"early goodbye", "south left before", frame(kindGoodbye, 0, ""), false},
		{"oversized", "south sent a message of 268435457 bytes", frame(kindMessage, MaxMessage+1, ""), false},
		{"unknown kind", "south sent a malformed", frame(99, 0, ""), false},
		{"sizes disagree", "south sent a malformed", append(frame(kindMessage, chunkSize+5, chunk), frame(kindMessage, 6, "123456")...), false},
		{"confirms what was never sent", "south sent a malformed", []byte{kindHeartbeat, 5, 0, 0, 0, 0, 0, 0, 0}, false},
		{"resumes past a gap", "south sent a malformed", []byte{kindResume, 5, 0, 0, 0, 0, 0, 0, 0}, false},
		{"garbled fault", "south sent a malformed", frame(kindFault, 1, "{"), false},
		{"escape codes", "x \uFFFD[2J", frame(kindFault, 34, `{"party":"x","reason":"\u001b[2J"}`), false},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				if err := against(t, c.sent, c.hangUp); err == nil || !strings.HasPrefix(err.Error(), c.want) {
					t.Errorf("got %v, want %s", err, c.want)
				}
				if waited := time.Since(start); waited > time.Minute+linger {
					t.Errorf("stopped after %v", waited)
				}
			})
		})
	}
}

func FuzzFrames(f *testing.F) {
	f.Add(append(frame(kindMessage, 2, "hi"), frame(kindHeartbeat, 0, "")...))
	f.Add(frame(kindFault, 2, "{}"))
	f.Fuzz(func(t *testing.T, sent []byte) {
		synctest.Test(t, func(t *testing.T) {
			var fault *Fault
			if err := against(t, sent, true); !errors.As(err, &fault) {
				t.Fatalf("got %v, want a fault", err)
			}
		})
	})
}
