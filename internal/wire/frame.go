package wire

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
)

// A frame is a kind byte, a count and a size (each four bytes, little-endian), then a payload. A
// message travels in chunks, so that a fault can interrupt it; size is what remains of the message.
//
// Chunks and the goodbye are numbered from 0, modulo 2^32, over all of a link's connections.
const (
	kindMessage   = iota + 1 // the count is the message's round
	kindHeartbeat            // the count is that of the numbered frames received
	kindFault
	kindGoodbye
	kindResume // the count is the number of the next frame

	headerSize = 9
	chunkSize  = 256 << 10
	bufferSize = 16 << 10
)

// frameError is the reason for blaming a peer that broke the framing.
type frameError string

func (e frameError) Error() string { return string(e) }

const errMalformed = frameError("sent a malformed message")

type header struct {
	kind  byte
	count uint32
	size  int
}

// writeFrame leaves any error in out, for its Flush to report.
func writeFrame(out *bufio.Writer, head header, payload []byte) {
	raw := append(out.AvailableBuffer(), head.kind)
	raw = binary.LittleEndian.AppendUint32(raw, head.count)
	raw = binary.LittleEndian.AppendUint32(raw, uint32(max(head.size, len(payload))))
	_, _ = out.Write(raw)
	_, _ = out.Write(payload)
}

func writePacket(out *bufio.Writer, p packet) {
	if p.last {
		writeFrame(out, header{kind: kindGoodbye}, nil)
		return
	}
	writeFrame(out, header{kind: kindMessage, count: p.round, size: p.remaining}, p.data)
}

// chunks cuts a message into the packets of its frames.
func chunks(message []byte, round uint32) []packet {
	var packets []packet
	for rest := message; ; rest = rest[chunkSize:] {
		packets = append(packets, packet{data: rest[:min(len(rest), chunkSize)], round: round, remaining: len(rest)})
		if len(rest) <= chunkSize {
			return packets
		}
	}
}

func readHeader(in io.Reader) (header, error) {
	var raw [headerSize]byte
	if _, err := io.ReadFull(in, raw[:]); err != nil {
		return header{}, err
	}
	kind, size := raw[0], binary.LittleEndian.Uint32(raw[5:])
	switch {
	case kind < kindMessage || kind > kindResume:
		return header{}, errMalformed
	case size > MaxMessage:
		return header{}, frameError(fmt.Sprintf("sent a message of %d bytes, past the limit of %d", size, MaxMessage))
	}
	return header{kind: kind, count: binary.LittleEndian.Uint32(raw[1:]), size: int(size)}, nil
}

func readFault(in io.Reader, head header) error {
	words := make([]byte, min(head.size, chunkSize))
	if _, err := io.ReadFull(in, words); err != nil {
		return err
	}
	var fault Fault
	if json.Unmarshal(words, &fault) != nil {
		return errMalformed
	}
	return &Fault{Party: Printable(fault.Party), Reason: Printable(fault.Reason)}
}
