export default function Stats({ tasks }) {
  return (
    <h1>
      Finished {tasks.filter((task) => task.done).length} of {tasks.length}
    </h1>
  );
}
