// Starts a Gimbal program in a page, and answers what sandbox/src/platform/web_page.cpp asks of it.
// Whatever comes from the address, a file or the program is only ever shown as text.
import { Input } from "./input.js";

const canvas = document.querySelector("#gimbal");
const chooser = document.querySelector("#choose");

// Past this, a phone's GPU pays more for each frame than the eye gains.
const greatestDensity = 2;
const largestDrop = 512 * 1024 * 1024;
// Of the files that are dropped together, the first of these kinds is the model, and the rest are its parts.
const modelKinds = ["glb", "gltf", "fbx", "dae", "obj", "stl", "ply"];

function say(text) {
  const message = document.querySelector("#message");
  if (message.textContent !== text) message.textContent = text;
}

// What this browser lacks, or nothing.
async function findLack() {
  if (!isSecureContext) return "Browsers offer WebGPU only to a page from https or from localhost, and this one is from neither.";
  if (!navigator.gpu) return "This page needs WebGPU, which this browser lacks or has turned off. A current Chrome or Edge has it.";
  if (!WebAssembly.Suspending) return "This page needs WebAssembly's promise integration (JSPI), which this browser lacks. A current Chrome or Edge has it.";
  if (!(await navigator.gpu.requestAdapter())) return "This browser has WebGPU, but offers no GPU to it. Its hardware acceleration may be turned off.";
}

// ?demo=pyramid&quality=high&set.rows=20 becomes the program's flags. Each value stays inside one argument.
function argumentsOf(address) {
  const words = [];
  for (const [key, value] of address) {
    if (key.startsWith("set.")) words.push(`--set=${key.slice(4)}=${value}`);
    if (["compute", "quality", "show", "scale", "frames", "only"].includes(key)) words.push(`--${key}=${value}`);
    if (["no-ui", "list", "json"].includes(key)) words.push(`--${key}`);
  }
  return address.get("demo") ? [...words, "--", address.get("demo")] : words;
}

async function fetchOrThrow(address) {
  const response = await fetch(address);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  return response;
}

// The files in a drop, with their paths within any folders that were dropped.
async function droppedFiles(transfer) {
  const found = [];
  const visit = async (entry) => {
    if (entry.isFile) return found.push([entry.fullPath, await new Promise((...ends) => entry.file(...ends))]);
    const reader = entry.createReader();
    for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length > 0; )
      for (const inner of some) await visit(inner);
  };

  const entries = [...transfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (entries.length === 0) return [...transfer.files].map((file) => [`/${file.name}`, file]);
  for (const entry of entries) await visit(entry);
  return found;
}

class Page {
  #files;
  #input;
  #drops = 0;
  #remembered;
  #noteUntil = 0;
  disk;

  constructor(files) {
    this.#files = files;
  }

  #display() {
    const scale = Math.min(devicePixelRatio, greatestDensity);
    return { width: Math.round(canvas.clientWidth * scale), height: Math.round(canvas.clientHeight * scale), scale };
  }

  #write(path, bytes) {
    this.disk.mkdirTree(path.slice(0, path.lastIndexOf("/") + 1));
    this.disk.writeFile(path, new Uint8Array(bytes));
  }

  // A message over the running demo, which goes by itself.
  #note(text) {
    say(text);
    this.#noteUntil = performance.now() + 6000;
  }

  async #takeModel(files) {
    if (files.length === 0) return;
    if (files.reduce((bytes, [, file]) => bytes + file.size, 0) > largestDrop)
      return this.#note(`A model may have ${largestDrop >> 20} MiB here, with its parts, and this one has more.`);

    const folder = `/dropped/${++this.#drops}`;
    for (const [path, file] of files) this.#write(folder + path, await file.arrayBuffer());
    const rank = ([path]) => (modelKinds.indexOf(path.split(".").pop().toLowerCase()) + 100) % 100;
    this.#input.events.push(["model", folder + files.toSorted((a, b) => rank(a) - rank(b))[0][0]]);
  }

  // Keeps the address such that it is a link to what is on the screen.
  #remember(demo, settings) {
    const state = JSON.stringify([demo, settings]);
    if (state === this.#remembered) return;
    this.#remembered = state;

    const kept = [...new URLSearchParams(location.search)].filter(([key]) => key !== "demo" && !key.startsWith("set."));
    const set = Object.entries(settings).map(([key, value]) => [`set.${key}`, value]);
    history.replaceState(null, "", `?${new URLSearchParams([["demo", demo], ...set, ...kept])}`);
  }

  // The program calls the rest.

  open() {
    this.#input = new Input(canvas, () => this.#display().scale);
    const unreadable = (error) => this.#note(`The model could not be read: ${error.message}`);
    addEventListener("dragover", (event) => event.preventDefault());
    addEventListener("drop", (event) => {
      event.preventDefault();
      droppedFiles(event.dataTransfer).then((files) => this.#takeModel(files)).catch(unreadable);
    });
    chooser.addEventListener("change", ({ target }) => {
      this.#takeModel([...target.files].map((file) => [`/${file.name}`, file])).catch(unreadable);
      target.value = "";
    });
    return this.#display();
  }

  setTitle(title) {
    document.title = title;
  }

  async nextFrame({ demo, settings, loss }) {
    this.#remember(demo, settings);
    chooser.hidden = demo !== "model";
    if (loss || performance.now() > this.#noteUntil) say(loss && `${loss}\nTrying to open it again…`);

    await new Promise(requestAnimationFrame);
    canvas.dataset.frames = Number(canvas.dataset.frames ?? 0) + 1;
    return { display: this.#display(), events: this.#input.take() };
  }

  // Returns what went wrong, if anything did. With no demo, it fetches the files that all of them have.
  async fetchFiles(demo) {
    for (const [address, path, owner] of this.#files) {
      if (owner !== demo || this.disk.analyzePath(path).exists) continue;
      try {
        say("Loading…");
        this.#write(path, await (await fetchOrThrow(address)).arrayBuffer());
      } catch (error) {
        return `cannot download ${path}: ${error.message}`;
      }
    }
  }

  download(path) {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([this.disk.readFile(path)]));
    link.download = path.split("/").pop();
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  }
}

// Runs the program of that name, which lies beside the page. If it ends, the page shows what it printed.
export async function start(name) {
  const printed = [];
  const print = (line) => {
    console.log(line);
    if (printed.push(line) > 1000) printed.shift();
  };

  try {
    const lack = await findLack();
    if (lack) return say(lack);

    const beside = (suffix) => new URL(name + suffix, document.baseURI);
    const [{ default: load }, plan] = await Promise.all([import(beside(".js")), fetchOrThrow(beside(".json"))]);
    const { arguments: fixed, files } = await plan.json();
    const page = new Page(files);
    const program = await load({ page, print, printErr: print, thisProgram: name });
    page.disk = program.FS;
    const problem = await page.fetchFiles();
    if (problem) return say(problem);

    canvas.dataset.status = await program.callMain([...fixed, ...argumentsOf(new URLSearchParams(location.search))]);
    say(printed.join("\n"));
  } catch (error) {
    canvas.dataset.status = "stopped";
    say(`The program stopped: ${error.message ?? error}\n${printed.slice(-5).join("\n")}`);
  }
}
