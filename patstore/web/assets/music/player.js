// Playback, with a soft plucked tone made in the browser.

const USUAL_TEMPO = 110; // Quarter notes a minute, where none is written.
const LOOK_AHEAD = 0.5; // Seconds. Notes are scheduled as they come, so a long piece starts at once.

// `tempo` is the reader's own, or null for the written one. `key` says which button is playing.
const player = { context: null, stop: () => {}, tempo: null, written: USUAL_TEMPO, key: null };

function sound(output, pitch, time, seconds) {
  const { context } = player;
  const tone = new OscillatorNode(context, { frequency: 440 * 2 ** ((pitch - 69) / 12) });
  tone.setPeriodicWave((player.wave ??= new PeriodicWave(context, { imag: [0, 1, 0.4, 0.2, 0.08, 0.04] })));
  const level = new GainNode(context, { gain: 0 });
  level.gain.setTargetAtTime(0.3, time, 0.005);
  level.gain.setTargetAtTime(0.08, time + Math.min(0.03, seconds / 2), 0.3);
  level.gain.setTargetAtTime(0, time + seconds * 0.92, 0.025);
  tone.connect(level).connect(output);
  tone.start(time);
  tone.stop(time + seconds + 0.3);
}

function pacesOf(piece) {
  const written = piece.tempos.filter(({ pace }) => pace);
  return written.length ? written : [{ onset: 0, pace: USUAL_TEMPO }];
}

// The time between two onsets. The reader's tempo stands for the first written one, and the later ones keep their ratios.
function secondsBetween(paces, from, to) {
  let seconds = 0;
  for (let place = Math.max(0, paces.findLastIndex(({ onset }) => onset <= from)); from < to; place++) {
    const until = Math.min(to, paces[place + 1]?.onset ?? Infinity);
    [seconds, from] = [seconds + ((until - from) * 60) / paces[place].pace, until];
  }
  return (seconds * paces[0].pace) / (player.tempo ?? paces[0].pace);
}

// Plays a piece's `notes`, which are in order of time, and lights them in the element whose `data-scope` is `scope`.
function play(piece, notes, key, scope = key) {
  player.stop();
  if (!notes.length) return say("That voice has no notes from here on.");
  const context = (player.context ??= new AudioContext());
  context.resume();
  const output = new GainNode(context, { gain: piece.voices ? 0.45 : 1 });
  output.connect(new DynamicsCompressorNode(context)).connect(context.destination);
  const paces = pacesOf(piece);
  let [next, onset, time, lit, followed] = [0, piece.onsets[notes[0]], context.currentTime + 0.1, "", null];
  let scheduled = [];
  function advance() {
    const now = context.currentTime;
    for (; next < notes.length; next++) {
      const note = notes[next];
      const start = time + secondsBetween(paces, onset, piece.onsets[note]);
      if (start > now + (document.hidden ? 4 : 1) * LOOK_AHEAD) break;
      [onset, time] = [piece.onsets[note], start];
      const seconds = secondsBetween(paces, onset, endOf(piece, note));
      sound(output, piece.pitches[note], start, seconds);
      scheduled.push({ note, start, end: start + seconds });
    }
    scheduled = scheduled.filter(({ end }) => end > now);
    if (next === notes.length && !scheduled.length) return player.stop();
    light(scheduled.filter(({ start }) => start <= now).map(({ note }) => note));
  }
  function light(sounding) {
    const within = all("[data-scope]").find((node) => node.dataset.scope === scope);
    if (String(sounding) === lit && (!lit || document.querySelector(".sounding"))) return;
    lit = String(sounding);
    all(".sounding").forEach((node) => node.classList.remove("sounding"));
    if (!within || !sounding.length) return;
    follow(lineOf(within, piece, sounding.at(-1)));
    all(sounding.map((note) => `[data-note="${note}"]`).join(), within).forEach((node) => node.classList.add("sounding"));
  }
  // The page goes on to the next line, unless the reader has scrolled away from the last.
  function follow(line) {
    if (!line || line === followed) return;
    const { top, bottom } = followed?.getBoundingClientRect() ?? {};
    if (engraver.toolkit) line.draw();
    if (!followed || (followed.isConnected && bottom > 0 && top < innerHeight)) line.scrollIntoView({ block: "nearest" });
    followed = line;
  }
  const timer = setInterval(advance, 30);
  player.stop = () => {
    Object.assign(player, { stop: () => {}, key: null });
    clearInterval(timer);
    output.gain.setTargetAtTime(0, context.currentTime, 0.03);
    light([]);
    showPlayer();
  };
  showPlayer(piece, key);
  advance();
}

// The tempo box is that of the piece that plays, or else of the one in view.
function showPlayer(piece, key) {
  if (piece && player.key === null) Object.assign(player, { key: key ?? null, written: Math.round(pacesOf(piece)[0].pace) });
  for (const node of all("[data-plays]")) node.setAttribute("aria-pressed", node.dataset.plays === player.key);
  for (const input of all(".tempo input")) if (input !== document.activeElement) input.value = player.tempo ?? player.written;
  all(".tempo button").forEach((node) => (node.hidden = player.tempo === null));
}

// `chooseNotes` is asked at each click.
function playButton(piece, chooseNotes, label, key, scope = key) {
  const toggle = () => (player.key === key ? player.stop() : play(piece, chooseNotes(), key, scope));
  const state = { "aria-pressed": String(player.key === key), "data-plays": key, "data-key": `play ${key}` };
  return button("", toggle, { class: "play", "aria-label": `Play ${label}`, title: `Play ${label}`, ...state });
}

function tempoControl() {
  function oninput({ target }) {
    if (target.value && target.checkValidity()) player.tempo = Number(target.value);
    showPlayer();
  }
  const input = (type, label) => html("input", { type, min: 20, max: 400, oninput, "aria-label": label });
  return html("div", { class: "tempo", title: "Quarter notes a minute" },
    "Tempo ♩ =", input("number", "Tempo"), input("range", "Tempo slider"),
    button("As written", () => ((player.tempo = null), showPlayer()), { class: "slight" }));
}
