package cli

import (
	"net"
	"sync"

	"example.com/riata/federate"
	"example.com/riata/federate/study"
)

type relayCmd struct {
	Studies []string `arg:"" name:"study" help:"The study files to serve. Only their keys may connect."`
	Listen  string   `placeholder:"HOST:PORT" help:"Where to listen (default: 127.0.0.1, at the relay's port in the study file). :PORT accepts other machines."`
	Dir     string   `default:"riata-site" placeholder:"riata-site" help:"The folder of the relay's key, as riata site key made it."`
}

func (c *relayCmd) Run(e *env) error {
	var printing sync.Mutex
	relay := federate.Relay{Home: federate.Home(c.Dir), Observe: func(event federate.Event) {
		printing.Lock()
		defer printing.Unlock()
		e.printEvent(event)
	}}
	for _, path := range c.Studies {
		s, err := study.Read(path)
		if err != nil {
			return err
		}
		relay.Studies = append(relay.Studies, s)
	}
	if err := relay.Check(); err != nil {
		return err
	}
	listener, err := e.listen(c.Listen, relay.Studies[0].Relay.Address)
	if err != nil {
		return err
	}
	return relay.Serve(e.ctx, listener)
}

// listen listens where it is told to or else on loopback, at the port of the address that others call.
func (e *env) listen(told, called string) (net.Listener, error) {
	if told != "" {
		return net.Listen("tcp", told)
	}
	host, port, _ := net.SplitHostPort(called) // the study has been checked
	if host != "localhost" && !net.ParseIP(host).IsLoopback() {
		e.notef("Listening on loopback only. Unless a tunnel forwards %s here, add --listen :%s", called, port)
	}
	return net.Listen("tcp", net.JoinHostPort("127.0.0.1", port))
}
