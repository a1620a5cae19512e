<!-- Vue over XHR: transitions, a toast, a debounced autosave, and a clock and a poll in the background. -->
<script setup>
import { reactive, ref, watch } from "vue";

const send = (method, path, body) =>
  new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, `/api/${path}`);
    request.responseType = "json";
    request.onloadend = () =>
      request.status === 200 ? resolve(request.response) : reject(new Error(request.response?.message));
    request.send(body && JSON.stringify(body));
  });

const contacts = ref([]);
const draft = reactive({ name: "", country: "", news: false });
const adding = ref(false);
const toast = ref("");
const memo = ref("");
const memoState = ref("");
const now = ref(new Date());
const online = ref(0);

send("GET", "contacts").then((all) => (contacts.value = all));
setInterval(() => (now.value = new Date()), 250);
setInterval(async () => (online.value = (await send("GET", "members")).length), 700);

let toastTimer;
function say(text) {
  toast.value = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.value = ""), 3000);
}

async function create() {
  try {
    contacts.value.push(await send("POST", "contacts", draft));
    adding.value = false;
    say("Contact created");
  } catch (error) {
    say(error.message);
  }
}

// Nothing catches this one's failure but Vue, which logs it.
async function remove(contact) {
  if (!confirm(`Remove ${contact.name}?`)) return;
  await send("DELETE", `contacts/${contact.id}`);
  contacts.value = contacts.value.filter((other) => other !== contact);
}

// This one says that it saved before it has.
watch(memo, (text, _, onCleanup) => {
  memoState.value = "Memo saved";
  const timer = setTimeout(() => send("POST", "memos", { text }).catch(() => (memoState.value = "Offline")), 400);
  onCleanup(() => clearTimeout(timer));
});
</script>

<template>
  <header>{{ now.toISOString() }} · {{ online }} online</header>
  <button @click="adding = true">New contact</button>
  <Transition>
    <form v-if="adding" @submit.prevent="create">
      <label>Name <input v-model.trim="draft.name" required /></label>
      <label for="country">Country</label>
      <select id="country" v-model="draft.country">
        <option value="" />
        <option value="fr">France</option>
        <option value="jp">Japan</option>
      </select>
      <label><input v-model="draft.news" type="checkbox" /> Newsletter</label>
      <button>Create</button>
    </form>
  </Transition>
  <TransitionGroup tag="ul">
    <li v-for="contact in contacts" :key="contact.id">
      {{ contact.name }} ({{ contact.country }})
      <button :aria-label="`Remove ${contact.name}`" @click="remove(contact)">×</button>
    </li>
  </TransitionGroup>
  <label>Memo <textarea v-model="memo" /></label>
  <p>{{ memoState }}</p>
  <Teleport to="body">
    <Transition><p v-if="toast" role="status">{{ toast }}</p></Transition>
  </Teleport>
</template>

<style>
.v-enter-active, .v-leave-active, .v-move { transition: all 0.25s; }
.v-enter-from, .v-leave-to { opacity: 0; transform: translateY(20px); }
</style>
