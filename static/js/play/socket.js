const ACCESS_REFUSED = 4404;
const FIRST_RETRY_MS = 300;
const LONGEST_RETRY_MS = 8_000;
const PING_INTERVAL_MS = 15_000;

/**
 * Keep a socket open for as long as the page is, replacing it when it closes or falls silent.
 * Returns a function that sends a frame, and says whether the socket was open for it.
 */
export function keepConnected(path, { onOpen, onEvent, onDrop, onRefused }) {
  const url = `${location.protocol === "https:" ? "wss" : "ws"}://${location.host}${path}`;
  let retryMs = FIRST_RETRY_MS;
  let current;

  function connect() {
    const socket = (current = new WebSocket(url));
    let heard = false;

    // After sleep or a change of network, a dead socket can look open for minutes.
    const heartbeat = setInterval(() => {
      if (!heard) return abandon();
      heard = false;
      socket.send(JSON.stringify({ type: "ping" }));
    }, PING_INTERVAL_MS);

    function abandon(code) {
      clearInterval(heartbeat);
      socket.onopen = socket.onmessage = socket.onclose = null;
      socket.close();
      if (code === ACCESS_REFUSED) return onRefused();
      onDrop();
      // The random part keeps every tab from calling a restarted server at the same moment.
      setTimeout(connect, retryMs * (1 + Math.random() / 2));
      retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS);
    }

    socket.onopen = () => {
      heard = true;
      retryMs = FIRST_RETRY_MS;
      onOpen();
    };
    socket.onmessage = ({ data }) => {
      heard = true;
      onEvent(JSON.parse(data));
    };
    socket.onclose = ({ code }) => abandon(code);
  }

  connect();
  return (frame) => {
    const isOpen = current.readyState === WebSocket.OPEN;
    if (isOpen) current.send(JSON.stringify(frame));
    return isOpen;
  };
}
